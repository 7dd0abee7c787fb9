import cython

from libc cimport math

from streamnb.model.adaptive.tracks cimport Tracks
from streamnb.model.likelihoods.histogram cimport Histogram
from streamnb.model.moments cimport Moments

cdef Py_ssize_t KNOTS
cdef double KNOTS_PER_DEVIATION, BELL_CLIP, REFIT_SHARE, LONGEST_WAIT, PSEUDO_RECORDS

cdef class NumberTracks(Tracks):
    cdef Moments moments
    cdef list histograms
    cdef public double[::1] low, high, centre, deviation, log_pooled, fences_due
    cdef public double[::1] value, x, z, place, pooled, top
    cdef public double[:, ::1] mean, variance, log_variance, due
    cdef public double[:, ::1] recent_weight, recent_mean, recent_m2

    cdef void start(self, Py_ssize_t j, double weight) noexcept
    @cython.locals(
        steady=double, plain=double, first=double, second=double, knot=Py_ssize_t, beyond=double)
    cdef int weigh(self, Py_ssize_t start, Py_ssize_t stop) except -1
    @cython.locals(histogram=Histogram)
    cdef int count_bins(self, Py_ssize_t start, Py_ssize_t stop) except -1
    @cython.locals(deviation=double, gap=double, z=double, middle=double, last=double)
    cdef void place_values(self, Py_ssize_t start, Py_ssize_t stop) noexcept
    @cython.locals(
        gap=double, variance=double, log_variance=double, pooled=double, term=double, floor=double)
    cdef void ring_bells(self, Py_ssize_t start, Py_ssize_t stop) noexcept
    @cython.locals(knot=Py_ssize_t, beyond=double)
    cdef void train_one(self, Py_ssize_t j) noexcept
    @cython.locals(before=double, usual_fade=double, fade=double, gap=double, step=double)
    cdef int observe(self, Py_ssize_t c, Py_ssize_t start, Py_ssize_t stop) except -1
    @cython.locals(
        pseudo=double, shift=Py_ssize_t, weight=double, variance=double, usual=double,
        share=double, narrowing=double, gap=double, recent_gap=double, recent_tail=double,
        tails=double, ratio=double)
    cdef int recall(self, Py_ssize_t row, Py_ssize_t start, Py_ssize_t stop) except -1
    cpdef int refit(self, Py_ssize_t j) except -1
    @cython.locals(histogram=Histogram, total=double, tail=double, varies=bint)
    cdef int fit_fences(self, Py_ssize_t j) except -1
    cdef int fit_curves(self, Py_ssize_t j) except -1
    @cython.locals(
        histogram=Histogram, weight=double, mean=double, m2=double, prior=double, pooled=double)
    cdef int fit_curve(self, Py_ssize_t c, Py_ssize_t j) except -1
