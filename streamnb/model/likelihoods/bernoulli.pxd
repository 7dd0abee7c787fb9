from streamnb.model cimport values
from streamnb.model.likelihoods.categorical cimport Categorical

cdef class Bernoulli(Categorical):
    cpdef bint read(self, object value, bint learning) except -1

cdef class Flag(Bernoulli):
    cpdef bint read(self, object value, bint learning) except -1
    cdef int learn(self, Py_ssize_t c, double weight) except -1
