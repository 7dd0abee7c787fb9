from streamnb.model cimport values
from streamnb.model.likelihoods.categorical cimport Categorical

cdef class Bernoulli(Categorical):
    cpdef bint read(self, object value, bint learning) except -1
