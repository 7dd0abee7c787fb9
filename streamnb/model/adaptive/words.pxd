import cython

from streamnb.model.adaptive cimport tracks
from streamnb.model.adaptive.tracks cimport Tracks
from streamnb.model.likelihoods.multinomial cimport Multinomial

cdef class WordTracks(Tracks):
    cdef void start(self, Py_ssize_t j, double weight) noexcept
    @cython.locals(total=double, bag=Multinomial)
    cdef bint weigh_one(self, Py_ssize_t j) except -1
    @cython.locals(own_count=double, alike=double, count=double, found=double)
    cdef void add_word(self, Multinomial bag, Py_ssize_t row, double amount, double total) noexcept
    cdef void train_one(self, Py_ssize_t j) noexcept
