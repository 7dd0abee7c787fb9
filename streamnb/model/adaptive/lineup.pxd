import cython

from streamnb.model.adaptive cimport board as boards
from streamnb.model.adaptive.board cimport Board
from streamnb.model.adaptive.numbers cimport NumberTracks
from streamnb.model.adaptive.tracks cimport Tracks
from streamnb.model.likelihoods.feature cimport Feature
from streamnb.model.sums cimport Sums

@cython.final
cdef class Span:
    cdef Tracks tracks
    cdef Py_ssize_t start, stop, row

@cython.final
cdef class Lineup:
    cdef Sums sums
    cdef Board board
    cdef public NumberTracks numbers
    cdef public Tracks priors, categories, words, others
    cdef list spans, features, values
    cdef Py_ssize_t capacity, count, number_spans, present

    cpdef int fit_classes(self) except -1
    cpdef int enrol(self, Feature feature, Py_ssize_t among) except -1
    @cython.locals(feature=Feature, last=Span, among=Py_ssize_t, j=Py_ssize_t)
    cdef int fill(self) except -1
    @cython.locals(span=Span)
    cdef int append(self, Tracks tracks, Py_ssize_t start, Py_ssize_t stop) except -1
    @cython.locals(span=Span, feature=Feature)
    cdef bint is_held(self) except -1
    @cython.locals(span=Span, values=list)
    cdef object key(self)
    @cython.locals(span=Span)
    cdef int weigh(self) except -1
    @cython.locals(span=Span)
    cdef int train(self) except -1
    @cython.locals(span=Span)
    cdef int observe(self, Py_ssize_t c) except -1
