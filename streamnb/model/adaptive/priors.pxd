from libc cimport math

from streamnb.model cimport logs
from streamnb.model.adaptive.track cimport Track

cdef class PriorTrack(Track):
    cdef double fade, total
    cdef public double[::1] recent

    cdef bint weigh(self) except -1
    cdef void train(self) noexcept
    cdef int observe(self, Py_ssize_t c) except -1
    cdef void recall(self, Py_ssize_t at) noexcept
