import cython

from streamnb.model.adaptive cimport track
from streamnb.model.adaptive.track cimport Track
from streamnb.model.likelihoods.multinomial cimport Multinomial

cdef class WordsTrack(Track):
    cdef Multinomial bag(self)
    @cython.locals(total=double)
    cdef bint weigh(self) except -1
    @cython.locals(own_count=double, alike=double, count=double, found=double)
    cdef void add_word(self, Multinomial bag, Py_ssize_t row, double amount, double total) noexcept
    cdef void train(self) noexcept
