from libc.stdint cimport int64_t

from streamnb.model cimport tokens, values
from streamnb.model.likelihoods.categorical cimport Categorical
from streamnb.model.likelihoods.multinomial cimport Multinomial

cdef int CATEGORIES, TEXT, IDS
cdef Py_ssize_t PHRASES_THAT_MAKE_TEXT, UNIQUE_VALUES_THAT_MAKE_IDS

cdef class Strings(Categorical):
    cdef int role
    cdef int64_t phrases, records
    cdef bint counting_words
    cdef public Multinomial words

    cpdef bint read(self, object value, bint learning) except -1
    cdef object key(self)
    cdef int learn(self, Py_ssize_t c, double weight) except -1
    cdef bint score(self) except -1
    cdef int review(self) except -1
    cdef bint mostly_unique(self, Py_ssize_t at_least) noexcept
    cdef bint mostly_phrases(self) noexcept
