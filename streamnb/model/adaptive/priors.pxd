import cython

from libc cimport math

from streamnb.model cimport logs
from streamnb.model.adaptive.tracks cimport Tracks

cdef double QUICK_FADE

cdef class PriorTracks(Tracks):
    cdef double all_weight
    cdef public double[:, ::1] recent

    @cython.locals(half=double)
    cdef int weigh(self, Py_ssize_t start, Py_ssize_t stop) except -1
    cdef void train_one(self, Py_ssize_t j) noexcept
    @cython.locals(fade=double)
    cdef int observe(self, Py_ssize_t c, Py_ssize_t start, Py_ssize_t stop) except -1
    @cython.locals(rarity=double, shift=Py_ssize_t)
    cdef int recall(self, Py_ssize_t row, Py_ssize_t start, Py_ssize_t stop) except -1
