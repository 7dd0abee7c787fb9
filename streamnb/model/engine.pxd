import cython

from streamnb.model cimport logs
from streamnb.model.context cimport Context
from streamnb.model.decision cimport Decision
from streamnb.model.likelihoods.feature cimport Feature
from streamnb.model.sums cimport Sums

cdef class Engine:
    cdef public Sums sums
    cdef public Context context
    cdef public Decision decision
    cdef public double[::1] scores, probabilities

    cpdef int learn(self, object x, object y, double weight, object time, Sums shard) except -1
    cdef int update(self, object x, Py_ssize_t c, double weight, object time) except -1
    cdef int fit_classes(self) except -1
    cpdef int write_priors(self) except -1
    @cython.locals(feature=Feature)
    cpdef int score(self, object x, dict shares) except -1
    @cython.locals(table=cython.double[:, ::1], i=Py_ssize_t)
    cpdef object score_rows(self, object rows, Py_ssize_t size)
    cdef bint normalise(self, object x) except -1
    cdef dict by_label(self, double[::1] numbers)
    cpdef dict predict_proba(self, object x)
    cpdef object predict(self, object x)
    cpdef tuple classify(self, object x)
