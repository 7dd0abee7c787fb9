import cython

from libc cimport math

from streamnb.model.adaptive.board cimport Board
from streamnb.model.context cimport Context
from streamnb.model.likelihoods.feature cimport Feature

cdef double BAG_CLIP, SHARED_STEP, CLASS_STEP, FIRST_SQUARES, SQUARES_KEPT

cdef double soft_log(double ratio) noexcept
cdef void soften(Board board, Py_ssize_t start, Py_ssize_t stop) noexcept

cdef class Track:
    cdef public Feature feature
    cdef public Board board
    cdef public Context context
    cdef public double[::1] first, second, weights, squares
    cdef public double[:, ::1] adjustments
    cdef bint weighed
    cdef public double steps, trust, trust_squares

    cdef bint weigh(self) except -1
    @cython.final
    @cython.locals(top=double)
    cdef void level(self, double[::1] term) noexcept
    @cython.final
    cdef double smoothing(self) noexcept
    cdef void train(self) noexcept
    cdef int observe(self, Py_ssize_t c) except -1
    cdef void recall(self, Py_ssize_t at) noexcept
    @cython.final
    @cython.locals(alike=double, total=double, prior=double, found=double)
    cdef void compare_counts(self) noexcept
    @cython.final
    cdef void adjust_first(self) noexcept
    @cython.final
    cdef void train_weight(self, Py_ssize_t term) noexcept
    @cython.final
    cdef double rate(self, Py_ssize_t slot, double square) noexcept
    @cython.final
    cdef void adjust(self, Py_ssize_t row, double amount, double haste) noexcept
