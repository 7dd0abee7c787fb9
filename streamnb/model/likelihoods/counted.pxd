import cython

from streamnb.model.likelihoods.feature cimport Feature

cdef class Counted(Feature):
    cdef public dict rows
    cdef public double[:, ::1] counts
    cdef public Py_ssize_t limit
    cdef public bint pruned

    @cython.final
    cdef Py_ssize_t find(self, object key) except -2
    @cython.final
    cdef Py_ssize_t row_for(self, object key) except -1
    @cython.final
    cdef int keep_within_limit(self) except -1
