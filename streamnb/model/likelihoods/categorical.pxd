import cython

from streamnb.model cimport logs, values
from streamnb.model.likelihoods.counted cimport Counted
from streamnb.model.likelihoods.feature cimport Feature

cdef object category_of(object name, object value)
cdef str respelled(str text)

cdef class Categorical(Counted):
    cdef public str text
    cdef Py_ssize_t learned_row

    cpdef bint read(self, object value, bint learning) except -1
    cdef object key(self)
    cdef int learn(self, Py_ssize_t c, double weight) except -1
    cdef bint score(self) except -1
    @cython.locals(row=Py_ssize_t)
    cpdef int as_numbers(self, Feature numbers) except -1
