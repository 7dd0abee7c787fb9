import cython

from streamnb.model cimport logs
from streamnb.model.likelihoods.bag cimport Bag

cdef double FREQUENT
cdef Py_ssize_t POWERS

cdef class Presence(Bag):
    cdef double[:, ::1] powers
    cdef double[::1] base, absent, absent_at
    cdef list frequent

    cpdef bint read(self, object value, bint learning) except -1
    @cython.locals(frequent=set)
    cdef int learn(self, Py_ssize_t c, double weight) except -1
    cdef bint score(self) except -1
    @cython.locals(listed=set, total=double, row=Py_ssize_t)
    cdef double all_absent(self, Py_ssize_t c) except? -1
    cdef double rebase(self, Py_ssize_t c) noexcept
    cdef bint file(self, Py_ssize_t row, Py_ssize_t c) except -1
    cdef void add_powers(self, Py_ssize_t c, double share, double sign) noexcept
