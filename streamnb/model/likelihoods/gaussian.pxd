import cython

from libc cimport math
from libc.stdint cimport int64_t

from streamnb.model.likelihoods.numeric cimport Numeric

cdef Py_ssize_t BLOCK

cdef double log_density(double x, double mean, double curvature, double peak) noexcept nogil

@cython.locals(
    xs=cython.double[::1], there=cython.double[::1], x=double, low=double, high=double,
    mean=double, curvature=double, peak=double, start=Py_ssize_t, size=Py_ssize_t)
cpdef int score_rows(
    const double[:, :] matrix, const double[:, :, ::1] curves, double[:, ::1] scores) except -1

cdef class Gaussian(Numeric):
    cdef public double[::1] curvature, peak
    cdef double low, high
    cdef double fitted_at
    cdef bint varies

    cdef int learn(self, Py_ssize_t c, double weight) except -1
    cpdef int add_groups(
        self, const int64_t[:] positions, double[:] seen, double[:] mean, double[:] m2) except -1
    cpdef bint fit(self) noexcept
    cdef bint score(self) except -1
    cpdef int curves(self, double[:, ::1] into) except -1
