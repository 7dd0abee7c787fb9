import cython

from streamnb.model.engine cimport Engine

@cython.final
cdef class Lock:
    cdef cython.pymutex gate
    cdef Py_ssize_t threads

    cdef inline void acquire(self) noexcept
    cdef inline void release(self) noexcept

cdef class Front:
    cdef public Lock _lock
    cdef public Engine _engine

    cpdef learn_with(self, Front shard, object x, object y, object t=*)
