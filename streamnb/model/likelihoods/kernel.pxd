import cython

from libc cimport math

from streamnb.model.likelihoods.binned cimport Binned

cdef class Kernel(Binned):
    @cython.locals(row=Py_ssize_t)
    cdef bint score(self) except -1
