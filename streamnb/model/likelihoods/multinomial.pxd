import cython

from streamnb.model cimport logs
from streamnb.model.likelihoods.bag cimport Bag

cdef class Multinomial(Bag):
    cdef public double[::1] totals

    cpdef bint read(self, object value, bint learning) except -1
    cdef int learn(self, Py_ssize_t c, double weight) except -1
    cdef bint score(self) except -1
    cdef void add_token(self, Py_ssize_t row, double amount) noexcept
    @cython.locals(table=cython.double[:, ::1])
    cpdef object token_scores(self, list tokens)
