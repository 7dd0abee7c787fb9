import cython

from streamnb.model.adaptive cimport balance
from streamnb.model.adaptive.balance cimport Balance
from streamnb.model.adaptive.board cimport Board
from streamnb.model.adaptive.lineup cimport Lineup, Span
from streamnb.model.adaptive.live cimport Live
from streamnb.model.adaptive.pending cimport Pending
from streamnb.model.engine cimport Engine
from streamnb.model.sums cimport Sums

cdef Py_ssize_t ERRORS_PER_LOOK, MISSES_IN_A_TRY, MISSES_BETWEEN_TRIES
cdef double EVERY_RECORD_UNTIL, LEAST_SHARE

cdef class AdaptiveEngine(Engine):
    cdef public Board board
    cdef public Live live
    cdef public Pending pending
    cdef public Balance balance
    cdef public object watch, inherited
    cdef public Lineup lineup
    cdef bytearray errors
    cdef Py_ssize_t awaited_classes, misses
    cdef public double usual_weight, records_judged, lateness, unanswered, usual_unanswered
    cdef public bint following

    cpdef int score(self, object x, dict shares) except -1
    cpdef tuple classify(self, object x)
    cdef int write_scores(self) except -1
    cdef int apply_priors(self) except -1
    @cython.locals(span=Span)
    cdef int split_scores(self, dict shares) except -1
    cdef bint is_awaited(self) except -1
    cpdef int put_aside(self) except -1
    cpdef int learn(self, object x, object y, double weight, object time, Sums shard) except -1
    @cython.locals(relative=double)
    cdef int update(self, object x, Py_ssize_t c, double weight, object time) except -1
    @cython.locals(known=Py_ssize_t, wrong=bint, on_board=bint)
    cdef int train(self, Py_ssize_t c, double weight) except -1
    @cython.locals(size=Py_ssize_t)
    cdef int keep(self, object x, Py_ssize_t c, double weight) except -1
    cdef int replay(self, object record, Py_ssize_t c, double weight) except -1
    cdef int note_error(self, bint wrong) except -1
    @cython.locals(share=double)
    cdef bint is_due_a_step(self) noexcept
    @cython.locals(known=Py_ssize_t)
    cdef Py_ssize_t find_prediction(self, bint on_board) except -1
    cdef bint remembers(self) noexcept
