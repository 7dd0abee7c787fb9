from libc cimport math

from streamnb.model.likelihoods.binned cimport Binned

cdef class Kernel(Binned):
    cdef bint score(self) except -1
