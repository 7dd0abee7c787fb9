from streamnb.model cimport logs, values
from streamnb.model.likelihoods.counted cimport Counted

cdef object category_of(object name, object value)

cdef class Categorical(Counted):
    cdef public str text
    cdef Py_ssize_t learned_row

    cpdef bint read(self, object value, bint learning) except -1
    cdef object key(self)
    cdef int learn(self, Py_ssize_t c, double weight) except -1
    cdef bint score(self) except -1
