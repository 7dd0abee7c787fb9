import cython

from libc cimport math

from streamnb.model.likelihoods.feature cimport Feature
from streamnb.model.likelihoods.histogram cimport Histogram
from streamnb.model.reader cimport Reader

cdef double HEAVIEST

@cython.final
cdef class Sums(Reader):
    cdef public double half_life, exponent, clock

    @cython.locals(c=Py_ssize_t)
    cpdef Py_ssize_t position_of(self, object label) except -1
    @cython.locals(c=Py_ssize_t)
    cpdef Py_ssize_t admit(self, object x, object label, double weight, object time) except -2
    cdef int learn(self, Py_ssize_t c, double weight, object time) except -1
    @cython.locals(feature=Feature, histogram=Histogram, slot=Py_ssize_t)
    cpdef int learn_features(self, Py_ssize_t c, double weight) except -1
    cdef int mirror(self, Sums source, object label, double weight, object time) except -1
    @cython.locals(now=double)
    cdef double advance(self, object time) except? -1
    cpdef int age(self, double elapsed) except -1
