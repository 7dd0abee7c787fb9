import cython

from libc.stdint cimport int64_t

cdef Py_ssize_t MOST_BUCKETS

@cython.final
cdef class Histogram:
    cdef public int dropped_bits
    cdef public Py_ssize_t size, first, last
    cdef public double mass, mean, m2
    cdef public int64_t[::1] keys
    cdef public double[::1] centres, totals
    cdef public double[:, ::1] counts
    cdef double[::1] as_float
    cdef int64_t[::1] as_bits

    @cython.locals(key=int64_t)
    cdef int64_t key_of(self, double x) noexcept
    @cython.locals(bits=int64_t, width=int64_t)
    cdef double centre_of(self, int64_t key) noexcept
    @cython.locals(place=Py_ssize_t)
    cdef Py_ssize_t find(self, int64_t key) noexcept
    cdef int add(self, double x, Py_ssize_t c, double weight) except -1
    cdef int insert(self, Py_ssize_t place, int64_t key) except -1
    cdef double surround(self, double x, double wanted) noexcept
    @cython.locals(place=Py_ssize_t, _=Py_ssize_t)
    cdef double centre_past(self, double tail, Py_ssize_t direction) noexcept
    @cython.locals(total=double, weight=double, gap=double)
    cdef double moments(self, Py_ssize_t c, double low, double high) noexcept
