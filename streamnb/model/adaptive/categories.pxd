from streamnb.model.adaptive.words cimport WordsTrack
from streamnb.model.likelihoods.categorical cimport Categorical

cdef Py_ssize_t SLOTS
cdef double PSEUDO_RECORDS

cdef class CategoryTrack(WordsTrack):
    cdef Categorical categories
    cdef Py_ssize_t row
    cdef public double[:, ::1] recent
    cdef public double[::1] recent_totals
    cdef public double unit

    cdef bint weigh(self) except -1
    cdef void train(self) noexcept
    cdef int observe(self, Py_ssize_t c) except -1
    cdef void recall(self, Py_ssize_t at) noexcept
