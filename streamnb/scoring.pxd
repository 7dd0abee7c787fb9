import cython

from libc cimport math

cdef double _LEAST_PROBABILITY


cdef class _ClassScore:
    cdef long long revealed, actual, predicted, hits


cdef class Scorecard:
    cdef readonly long long judged
    cdef double _loss
    cdef long long _hits, _majority_hits, _previous_hits
    cdef dict _classes
    cdef _ClassScore _majority, _previous

    @cython.locals(actual=_ClassScore, predicted=_ClassScore, probability=double)
    cpdef judge(self, label, prediction, dict probabilities)
    @cython.locals(score=_ClassScore)
    cpdef reveal(self, label)
    cdef _ClassScore _score_of(self, label)


cdef dict _class_summary(_ClassScore score)
cdef _ratio(double part, long long whole)
