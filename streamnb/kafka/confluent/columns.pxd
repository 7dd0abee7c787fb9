import cython

@cython.locals(offsets=list, keys=list, values=list, times=list)
cpdef tuple to_batches(list messages)

@cython.locals(place=Py_ssize_t)
cpdef Py_ssize_t produce_from(Py_ssize_t start, produce, topic, keys, values, partition) except -1
