import cython

from libc cimport math
from libc.stdint cimport int64_t

from streamnb.model.context cimport Context

cdef double CLUMPED, MOST_EVIDENCE, SLACK
cdef Py_ssize_t KEPT_RECORDS, KEPT_BYTES

@cython.locals(place=double)
cdef double spread(double count) noexcept

@cython.final
cdef class Balance:
    cdef public double evidence
    cdef public Py_ssize_t previous
    cdef double[::1] owed
    cdef list kept
    cdef int64_t ticks

    @cython.locals(total=double, share=double, repeat=double, at_hand=double, due=double)
    cdef bint admit(self, Context context, Py_ssize_t c, double weight) except -1
    cdef int fit_classes(self, Py_ssize_t classes) except -1
    cdef bint wants(self, Py_ssize_t c) except -1
    @cython.locals(room=Py_ssize_t, kept=list)
    cdef int keep(self, Py_ssize_t c, dict record, double weight, Py_ssize_t size) except -1
    @cython.locals(best=Py_ssize_t, most=double)
    cdef Py_ssize_t most_owed(self) except -2
    cdef tuple replay(self, Py_ssize_t c)
    cdef Py_ssize_t draw(self, Py_ssize_t size) noexcept
    cdef bint is_clumped(self) noexcept
