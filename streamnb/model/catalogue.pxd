import cython

from libc.stdint cimport int64_t

from streamnb.model.context cimport Context
from streamnb.model.curves cimport Curves
from streamnb.model.likelihoods.feature cimport Feature
from streamnb.model.likelihoods.gaussian cimport Gaussian
from streamnb.model.likelihoods.numeric cimport Numeric

cdef class Catalogue:
    cdef public Context context
    cdef public Curves curves
    cdef public dict kinds, features, refusals
    cdef public object kind_of_all, numbers
    cdef public set disputed
    cdef public list by_slot, histograms
    cdef bint bins_numbers
    cdef public Py_ssize_t complements

    cpdef object kind_of(self, object name)
    cpdef Feature create(self, object name, object likelihood)
    cpdef Feature add(self, Feature feature)
    @cython.locals(taken=Py_ssize_t)
    cpdef int reserve_slots(self, Py_ssize_t more) except -1
    cdef void forget_places(self) noexcept
    @cython.locals(feature=Feature)
    cpdef Feature feature_like(self, object name, object likelihood)
    @cython.locals(slots=int64_t[::1], feature=Numeric, i=Py_ssize_t)
    cpdef object slots_of(self, list names)
    @cython.locals(ours=Feature)
    cdef Feature match(self, Feature theirs)
