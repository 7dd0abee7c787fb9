import cython

cdef object _pack, _unpack
cdef Py_ssize_t _HEADER_BYTES


cdef class Segment:
    cdef public dict records
    cdef public Py_ssize_t size
    cdef public object name
    cdef public list stored_keys


cdef class Waiting:
    cdef readonly Py_ssize_t size
    cdef dict _segment_of
    cdef Segment _open
    cdef list _segments

    cpdef bint holds(self, bytes key) except -1
    cpdef add(self, bytes key, time, offset, bytes value, bytes note)

    @cython.locals(record=bytes, start=Py_ssize_t, end=Py_ssize_t, key_length=Py_ssize_t, value_length=Py_ssize_t)
    cpdef tuple take(self, bytes key)

    cdef _open_segment(self)

    @cython.locals(size=Py_ssize_t)
    cdef _insert(self, Segment segment, bytes key, bytes record)

    @cython.locals(segment=Segment, record=bytes, size=Py_ssize_t)
    cdef bytes _remove(self, bytes key)
