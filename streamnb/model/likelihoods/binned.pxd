import cython

from streamnb.model cimport logs
from streamnb.model.likelihoods.histogram cimport Histogram
from streamnb.model.likelihoods.numeric cimport Numeric

cdef class Binned(Numeric):
    cdef public Histogram histogram
    cdef double total

    cdef int learn(self, Py_ssize_t c, double weight) except -1
    cdef bint score(self) except -1
    @cython.final
    cdef void add_up(self) noexcept
    @cython.final
    cdef void finish_bin(self, double width) noexcept

cdef class CoarseBinned(Binned):
    pass
