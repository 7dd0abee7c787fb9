import cython

from streamnb.scoring cimport Scorecard


@cython.locals(card=Scorecard, records=Py_ssize_t, unlabelled=Py_ssize_t, event=tuple)
cpdef dict evaluate(model, file, Py_ssize_t label_delay=*)

@cython.locals(records=Py_ssize_t, unlabelled=Py_ssize_t, event=tuple)
cpdef Py_ssize_t train(model, file) except -1
