import cython

from streamnb.model.adaptive.words cimport WordTracks
from streamnb.model.likelihoods.categorical cimport Categorical

cdef Py_ssize_t SLOTS
cdef double PSEUDO_RECORDS

cdef class CategoryTracks(WordTracks):
    cdef public double[:, :, ::1] recent
    cdef public double[:, ::1] recent_totals, counts, recent_counts, seen
    cdef public double[::1] unit, distinct

    cdef void start(self, Py_ssize_t j, double weight) noexcept
    cpdef int change_sums(self, Py_ssize_t j) except -1
    @cython.locals(steady=double, plain=double)
    cdef int weigh(self, Py_ssize_t start, Py_ssize_t stop) except -1
    @cython.locals(feature=Categorical, row=Py_ssize_t, count=double)
    cdef int look_up(self, Py_ssize_t j) except -1
    cdef void train_one(self, Py_ssize_t j) noexcept
    @cython.locals(feature=Categorical, unit=double)
    cdef int observe(self, Py_ssize_t c, Py_ssize_t start, Py_ssize_t stop) except -1
    @cython.locals(
        one=double, shift=Py_ssize_t, distinct=double, prior=double, rarity=double, expected=double,
        lift=double)
    cdef int recall(self, Py_ssize_t row, Py_ssize_t start, Py_ssize_t stop) except -1
