import cython

from streamnb.model cimport values

cdef int SEPARATOR, LETTER, ALONE
cdef tuple _latest

@cython.locals(folded=str, character=Py_UCS4, role=int, start=Py_ssize_t, end=Py_ssize_t)
cpdef list split(object text)
cpdef bint is_wordy(object text) except -1
