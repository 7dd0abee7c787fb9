import cython

from libc cimport math

from streamnb.model.adaptive cimport board as boards
from streamnb.model.adaptive cimport tracks as tracks_module
from streamnb.model.adaptive.board cimport Board
from streamnb.model.adaptive.lineup cimport Lineup, Span
from streamnb.model.adaptive.tracks cimport Tracks

cdef double MODEL_STEP, FEATURE_STEP, SQUARES_KEPT

cdef double faded(double weight) noexcept

@cython.final
cdef class Live:
    cdef public double sharpening, hedge
    cdef public double[::1] squares

    @cython.locals(span=Span, after_priors=Py_ssize_t, at=Py_ssize_t)
    cdef int recall(self, Lineup lineup) except -1
    @cython.locals(span=Span, shift=Py_ssize_t, score=double)
    cdef int blend(self, Lineup lineup, Py_ssize_t classes, double[::1] scores) except -1
    cdef object share(self, Board board, double trust, Py_ssize_t row)
    @cython.locals(span=Span, tracks=Tracks, step=double, size=double, slope=double, squares=double)
    cdef int train(self, Lineup lineup, Py_ssize_t classes, double delay) except -1
    @cython.locals(total=double)
    cdef inline double slope(self, Board board, Py_ssize_t row, Py_ssize_t classes) noexcept
    @cython.locals(span=Span)
    cdef int relax(self, Lineup lineup) except -1
