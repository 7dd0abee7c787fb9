from libc.stdint cimport int64_t

from streamnb.model cimport tokens, values
from streamnb.model.likelihoods.categorical cimport Categorical
from streamnb.model.likelihoods.multinomial cimport Multinomial

cdef int CATEGORIES, TEXT, IDS
cdef Py_ssize_t PHRASES_THAT_MAKE_TEXT, NUMBERS_THAT_MAKE_A_NUMBER

cdef class Strings(Categorical):
    cdef int role
    cdef int64_t phrases, numbers, records
    cdef bint counting_words
    cdef public Multinomial words

    cpdef bint read(self, object value, bint learning) except -1
    cdef object key(self)
    cdef int learn(self, Py_ssize_t c, double weight) except -1
    cdef bint score(self) except -1
    cdef int review(self) except -1
    cdef bint holds_a_number(self) except -1
    cdef bint mostly_phrases(self) noexcept
