cdef object _WHOLE_NUMBER

cpdef class_text(value)
