import cython

@cython.locals(dot=Py_ssize_t)
cpdef list paths_above(str name)
cpdef bint covers(frozenset paths, str name) except -1
