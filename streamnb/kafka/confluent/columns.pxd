import cython

@cython.locals(offsets=list, keys=list, values=list, times=list)
cpdef tuple to_batches(list messages)
