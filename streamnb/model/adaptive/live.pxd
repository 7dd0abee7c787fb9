import cython

from libc cimport math

from streamnb.model.adaptive cimport track as track_module
from streamnb.model.adaptive.board cimport Board
from streamnb.model.adaptive.track cimport Track

cdef Py_ssize_t HEAD_ROWS, PRIOR_TRACKS
cdef double MODEL_STEP, FEATURE_STEP, SQUARES_KEPT

cdef double faded(double weight) noexcept

@cython.final
cdef class Live:
    cdef public double sharpening, hedge
    cdef public double[::1] squares

    cdef Py_ssize_t rows(self, Py_ssize_t tracks) noexcept
    cdef object share(self, Board board, Track track, Py_ssize_t i)
    @cython.locals(track=Track)
    cdef int recall(self, Board board, list tracks, Py_ssize_t count) except -1
    @cython.locals(track=Track)
    cdef int blend(
        self, Board board, list tracks, Py_ssize_t count, Py_ssize_t classes,
        double[::1] scores) except -1
    @cython.locals(track=Track, step=double, size=double, slope=double)
    cdef int train(
        self, Board board, list tracks, Py_ssize_t count, Py_ssize_t classes, double delay) except -1
    @cython.locals(total=double)
    cdef double slope(self, Board board, Py_ssize_t row, Py_ssize_t classes) noexcept
    @cython.locals(track=Track)
    cdef int relax(self, list tracks, Py_ssize_t count) except -1
