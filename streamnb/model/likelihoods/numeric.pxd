import cython

from libc.stdint cimport int64_t

from streamnb.model cimport values
from streamnb.model.likelihoods.feature cimport Feature

cdef double LARGEST

cdef void combine(
    double[::1] seen, double[::1] mean, double[::1] m2, Py_ssize_t at,
    double weight, double centre, double spread) noexcept nogil

@cython.locals(x=double, weight=double, first=Py_ssize_t)
cpdef Py_ssize_t add_rows(
    const double[:, :] matrix, const int64_t[:] classes, const double[:] weights,
    double[::1] seen, double[::1] mean, double[::1] m2) except -2

cdef class Numeric(Feature):
    cdef public double[::1] mean, m2
    cdef public double x, pooled_mean, pooled_variance, previous
    cdef public int64_t rises, falls

    @cython.locals(x=double)
    cpdef bint read(self, object value, bint learning) except -1
    cdef int learn(self, Py_ssize_t c, double weight) except -1
    @cython.final
    cdef void follow(self, double x) noexcept
    cpdef int follow_all(self, const double[:] xs) except -1
    cpdef int add_groups(
        self, const int64_t[:] positions, double[:] seen, double[:] mean, double[:] m2) except -1
    cpdef bint pool(self) noexcept
