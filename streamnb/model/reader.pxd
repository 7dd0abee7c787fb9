import cython

from libc.stdint cimport int64_t

from streamnb.model cimport values
from streamnb.model.catalogue cimport Catalogue
from streamnb.model.curves cimport Runs
from streamnb.model.likelihoods.feature cimport Feature
from streamnb.model.likelihoods.numeric cimport Numeric
from streamnb.model.moments cimport Moments

cdef double LARGEST
cdef Py_ssize_t PLACES_REMEMBERED

cdef class Reader(Catalogue):
    cdef Moments moments
    cdef Runs runs
    cdef public list held, newcomers
    cdef public Py_ssize_t present
    cdef Py_ssize_t places
    cdef list last_names, last_found
    cdef int64_t[::1] last_slots

    cdef void forget_places(self) noexcept
    @cython.final
    cdef inline int let_go(self) except -1
    @cython.locals(
        x=dict, bags=dict, feature=Feature, place=Py_ssize_t, slot=Py_ssize_t, number=double)
    cpdef int read(self, object record, bint learning) except -1
    @cython.final
    cdef inline bint is_remembered(self, object name, Py_ssize_t place) noexcept
    @cython.final
    @cython.locals(feature=Feature)
    cdef Feature look_up(self, object name, Py_ssize_t place)
    @cython.final
    cdef int remember_up_to(self, Py_ssize_t place) except -1
    @cython.final
    @cython.locals(numeric=Numeric, slot=Py_ssize_t)
    cdef inline Py_ssize_t slot_in_runs(self, Feature feature) noexcept
    @cython.final
    cdef inline int join_runs(self, Py_ssize_t slot, double x) except -1
    @cython.final
    cdef bint hold(self, Feature feature, object value, bint learning) except -1
    @cython.final
    @cython.locals(numeric=Numeric)
    cdef inline int file(self, Feature feature, object value) except -1
    @cython.final
    cdef inline int hold_apart(self, Feature feature, object value) except -1
    cdef int hold_new(self, object name, object kind, object value) except -1
    cdef bint hold_newcomer(self, Feature feature, object value) except -1
    @cython.locals(feature=Feature)
    cpdef int welcome(self) except -1
    @cython.locals(numeric=Numeric, slot=Py_ssize_t)
    cdef int break_runs(self) except -1
    @cython.locals(theirs=Feature, place=Py_ssize_t, slot=Py_ssize_t)
    cdef int hold_same(self, Reader source) except -1
    @cython.final
    @cython.locals(ours=Feature)
    cdef int hold_like(self, Feature theirs, object value, Py_ssize_t place) except -1
