import cython

from libc cimport math

from streamnb.model.adaptive.board cimport Board
from streamnb.model.context cimport Context
from streamnb.model.likelihoods.feature cimport Feature

cdef double CLIP, BAG_CLIP, SHARED_STEP, CLASS_STEP, FIRST_SQUARES, SQUARES_KEPT

cdef class Track:
    cdef public Feature feature
    cdef public Board board
    cdef public Context context
    cdef public double[::1] first, second, weights, squares
    cdef public double[:, ::1] adjustments
    cdef bint weighed
    cdef public double steps, trust, trust_squares

    @cython.locals(top=double, middle=double)
    cdef bint weigh(self) except -1
    cdef void train(self) noexcept
    cdef int observe(self, Py_ssize_t c) except -1
    cdef void recall(self, Py_ssize_t at) noexcept
    @cython.final
    @cython.locals(alike=double, total=double, prior=double, lift=double)
    cdef void compare_counts(self) noexcept
    @cython.final
    cdef double clip(self, double evidence) noexcept
    @cython.final
    cdef void train_first(self) noexcept
    @cython.final
    cdef void move(self, Py_ssize_t term, double slope) noexcept
    @cython.final
    cdef double rate(self, Py_ssize_t slot, double square) noexcept
    @cython.final
    cdef void adjust(self, Py_ssize_t row, double amount, double haste) noexcept
