from libc cimport math

cdef double IMPOSSIBLE

cdef double ratio(double part, double whole) noexcept
cdef void softmax(double[::1] scores, double[::1] probabilities, Py_ssize_t size) noexcept
