import cython

from libc cimport math

from streamnb.model cimport logs
from streamnb.model.context cimport Context

cdef Py_ssize_t HEAD_ROWS

@cython.final
cdef class Board:
    cdef public Context context
    cdef public double[::1] steady, plain, errors, recalled
    cdef double fade, error_square, pace, own_weight
    cdef Py_ssize_t own_class, rows

    cdef void clear(self) noexcept
    @cython.locals(wrong=bint)
    cdef bint judge(
        self, double[::1] scores, Py_ssize_t classes, Py_ssize_t truth, double weight) noexcept
    cdef void set_pace(self, Py_ssize_t features) noexcept
    cdef bint is_worth_a_step(self) noexcept
