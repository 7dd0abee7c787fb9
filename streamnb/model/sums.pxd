import cython

from libc cimport math

from streamnb.model.context cimport Context
from streamnb.model.likelihoods.feature cimport Feature

cdef double HEAVIEST
cdef Py_ssize_t PLACES_REMEMBERED

@cython.final
cdef class Sums:
    cdef public Context context
    cdef public dict kinds, features, refusals
    cdef public object kind_of_all, numbers
    cdef public double half_life, exponent, clock
    cdef public set disputed
    cdef public list held, newcomers
    cdef list last_names, last_found
    cdef public Py_ssize_t present, complements

    cpdef object kind_of(self, object name)
    @cython.locals(x=dict, bags=dict, feature=Feature, place=Py_ssize_t)
    cpdef int read(self, object record, bint learning) except -1
    @cython.locals(feature=Feature)
    cdef Feature find(self, object name, Py_ssize_t place)
    cdef bint hold(self, Feature feature, object value, bint learning) except -1
    @cython.locals(feature=Feature)
    cpdef Feature feature_like(self, object name, object likelihood)
    @cython.locals(c=Py_ssize_t)
    cpdef Py_ssize_t position_of(self, object label) except -1
    @cython.locals(c=Py_ssize_t)
    cpdef Py_ssize_t admit(self, object x, object label, double weight, object time) except -2
    cpdef int welcome(self) except -1
    cdef int learn(self, Py_ssize_t c, double weight, object time) except -1
    @cython.locals(feature=Feature)
    cpdef int learn_features(self, Py_ssize_t c, double weight) except -1
    @cython.locals(theirs=Feature, ours=Feature)
    cdef int mirror(self, Sums source, object label, double weight, object time) except -1
    @cython.locals(now=double)
    cdef double advance(self, object time) except? -1
    cpdef int age(self, double elapsed) except -1
