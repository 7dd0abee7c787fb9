from libc cimport math

from streamnb.model cimport logs
from streamnb.model.likelihoods.numeric cimport Numeric

cdef class Poisson(Numeric):
    cpdef bint read(self, object value, bint learning) except -1
    cdef bint score(self) except -1
