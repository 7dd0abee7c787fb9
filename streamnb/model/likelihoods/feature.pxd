import cython

from libc cimport math

from streamnb.model cimport logs
from streamnb.model.context cimport Context

cdef class Feature:
    cdef public object name, value, tracks
    cdef public Py_ssize_t column
    cdef bint joins_runs
    cdef public Context context
    cdef public double[:] seen
    cdef public double[::1] term
    cdef Py_ssize_t without_gaps

    cdef int allocate(self) except -1
    cpdef bint read(self, object value, bint learning) except -1
    @cython.final
    cdef object frozen_value(self)
    cdef int learn(self, Py_ssize_t c, double weight) except -1
    cdef bint score(self) except -1
    cpdef bint weigh(self) except -1
    @cython.final
    cdef void clear_term(self) noexcept
    cpdef bint has_gaps(self) noexcept
    cdef bint fill_gaps(self) noexcept
