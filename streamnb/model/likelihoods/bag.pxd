import cython

from streamnb.model cimport tokens, values
from streamnb.model.likelihoods.counted cimport Counted

cdef double LARGEST_COUNT
cdef Py_ssize_t MOST_TOKENS

cdef class Bag(Counted):
    cdef public list tokens, amounts

    cpdef bint read(self, object value, bint learning) except -1
    cdef int read_tokens(self, list items) except -1
    cdef int read_counts(self, dict counts) except -1
    cpdef object token_of(self, object item)
    @cython.final
    cdef double amount(self, Py_ssize_t i) except -1
