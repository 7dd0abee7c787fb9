import cython

cdef Py_ssize_t RING_SIZE, FRONT

@cython.final
cdef class Pending:
    cdef double[::1] ring
    cdef Py_ssize_t head
    cdef double labels, delay
    cdef dict this_lap, last_lap

    cdef int put(
        self, object key, double[::1] numbers, Py_ssize_t rows, Py_ssize_t classes) except -1
    @cython.locals(lap=dict, start=Py_ssize_t, classes=Py_ssize_t)
    cdef Py_ssize_t take(self, object key, double[::1] numbers, Py_ssize_t rows) except -1
    cdef bint is_empty(self) noexcept
