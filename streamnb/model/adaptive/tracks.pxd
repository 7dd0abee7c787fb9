import cython

from libc cimport math

from streamnb.model.adaptive.board cimport Board
from streamnb.model.context cimport Context
from streamnb.model.likelihoods.feature cimport Feature

cdef double BAG_CLIP, SHARED_STEP, CLASS_STEP, FIRST_SQUARES, SQUARES_KEPT

cdef double soft_log(double ratio) noexcept
cdef void soften(Board board, Py_ssize_t start, Py_ssize_t stop) noexcept

cdef class Tracks:
    cdef public Board board
    cdef public Context context
    cdef public list features
    cdef public Py_ssize_t columns
    cdef public double[:, :, ::1] adjustments
    cdef public double[:, ::1] first, second, weights, squares
    cdef public double[::1] steps, weighed, trust, trust_squares, total, alike

    cpdef int reserve(self, Py_ssize_t more) except -1
    cpdef Py_ssize_t add(self, object feature, Py_ssize_t among) except -1
    cdef void start(self, Py_ssize_t j, double weight) noexcept
    cpdef int change_sums(self, Py_ssize_t j) except -1
    cpdef int loosen(self, Py_ssize_t j) except -1
    cpdef int refit(self, Py_ssize_t j) except -1
    cdef int weigh(self, Py_ssize_t start, Py_ssize_t stop) except -1
    @cython.locals(feature=Feature, term=double)
    cdef bint weigh_one(self, Py_ssize_t j) except -1
    @cython.final
    @cython.locals(top=double)
    cdef void level_term(self) noexcept
    @cython.final
    cdef double smoothing(self) noexcept
    @cython.final
    cdef void sum_classes(
        self, double[:, ::1] table, double[::1] sums, Py_ssize_t start, Py_ssize_t stop) noexcept
    @cython.final
    @cython.locals(prior=double, found=double, expected=double)
    cdef void compare_counts(self, double[:, ::1] seen, Py_ssize_t start, Py_ssize_t stop) noexcept
    cdef int observe(self, Py_ssize_t c, Py_ssize_t start, Py_ssize_t stop) except -1
    @cython.locals(shift=Py_ssize_t)
    cdef int recall(self, Py_ssize_t row, Py_ssize_t start, Py_ssize_t stop) except -1
    @cython.final
    cdef void train(self, Py_ssize_t start, Py_ssize_t stop) noexcept
    cdef void train_one(self, Py_ssize_t j) noexcept
    @cython.final
    @cython.locals(slope=double, step=double)
    cdef void train_weight(self, Py_ssize_t j, Py_ssize_t term) noexcept
    @cython.final
    @cython.locals(square=double, slope=double, step=double)
    cdef void adjust_first(self, Py_ssize_t j) noexcept
    @cython.final
    @cython.locals(rate=double, step=double)
    cdef void adjust(self, Py_ssize_t j, Py_ssize_t row, double amount, double haste) noexcept
    @cython.final
    @cython.locals(squares=double)
    cdef inline double rate(self, Py_ssize_t j, Py_ssize_t slot, double square) noexcept
