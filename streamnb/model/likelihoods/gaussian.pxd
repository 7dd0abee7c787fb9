from streamnb.model.curves cimport Curves
from streamnb.model.likelihoods.numeric cimport Numeric

cdef class Gaussian(Numeric):
    cdef public Curves curves

    cdef bint score(self) except -1
