import cython

from libc cimport math
from libc.stdint cimport int64_t

from streamnb.model.context cimport Context
from streamnb.model.moments cimport Moments

cdef Py_ssize_t BLOCK
cdef double ONE_OVER_PI, REACH

@cython.final
cdef class Runs:
    cdef Py_ssize_t count
    cdef int64_t[::1] starts, stops

    cdef int begin(self, Py_ssize_t slot) except -1

@cython.final
cdef class Curves:
    cdef Context context
    cdef Moments moments
    cdef Runs alone
    cdef double unit
    cdef Py_ssize_t classes, slots
    cdef double[:, ::1] curvature
    cdef double[::1] pooled_variance, fitted

    cdef int allocate(self) except -1
    @cython.locals(now=double)
    cdef int refresh(self, Py_ssize_t start, Py_ssize_t stop) except -1
    @cython.locals(
        total=double, pooled=double, prior=double, weight=double,
        spread=double, seen=double)
    cdef void fit(self, Py_ssize_t start, Py_ssize_t stop, double now) noexcept
    @cython.locals(
        start=Py_ssize_t, stop=Py_ssize_t, j=Py_ssize_t, distance=double, heights=double,
        logarithms=double, curvature=double, gap=double, more=double)
    cdef int score(self, Runs runs, double[::1] scores) except -1
    @cython.locals(centre=double)
    cdef double edge(self, Py_ssize_t slot, double side) noexcept
    cpdef bint varies(self, Py_ssize_t slot) except -1
    cdef int score_one(self, Py_ssize_t slot, double x, double[::1] scores) except -1
    @cython.locals(table=cython.double[:, :, ::1], j=Py_ssize_t, curvature=double)
    cpdef object table(self, const int64_t[:] slots)

@cython.locals(
    xs=cython.double[::1], there=cython.double[::1], x=double, low=double, high=double,
    mean=double, curvature=double, peak=double, gap=double, start=Py_ssize_t, size=Py_ssize_t)
cpdef int score_rows(
    const double[:, :] matrix, const double[:, :, ::1] table, double[:, ::1] scores) except -1
