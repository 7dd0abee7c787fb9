import cython

from libc cimport math

from streamnb.model.adaptive.track cimport Track
from streamnb.model.likelihoods.binned cimport Binned

cdef Py_ssize_t KNOTS
cdef double KNOT_GAP, BELL_CLIP, REFIT_SHARE, LONGEST_WAIT, PSEUDO_RECORDS

cdef class NumberTrack(Track):
    cdef Binned numbers
    cdef public double low, high, centre, deviation, fences_due, log_pooled
    cdef public double[::1] mean, variance, log_variance, due
    cdef public double[::1] recent_weight, recent_mean, recent_m2
    cdef double x, z, beyond
    cdef Py_ssize_t knot

    cdef bint weigh(self) except -1
    @cython.final
    @cython.locals(z=double, place=double, top=double, gap=double, own=double, pooled=double)
    cdef void ring_bell(self) noexcept
    cdef void train(self) noexcept
    @cython.locals(gap=double, step=double)
    cdef int observe(self, Py_ssize_t c) except -1
    @cython.locals(ratio=double, tails=double, recent_tail=double, narrowing=double)
    cdef void recall(self, Py_ssize_t at) noexcept
    @cython.final
    @cython.locals(total=double, tail=double, varies=bint)
    cdef void fit_fences(self) noexcept
    @cython.final
    @cython.locals(prior=double, mean=double, m2=double)
    cdef void fit_class(self, Py_ssize_t c) noexcept
    @cython.final
    cdef void fit_classes(self) noexcept
