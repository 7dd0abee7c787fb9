"""The working space in which tracks add up one record's scores."""

import math

import numpy as np

from streamnb.model import logs
from streamnb.model.arrays import Floats
from streamnb.model.context import Context

# The rows of `Board.recalled` before the tracks' own: the steady score, and plain minus steady.
HEAD_ROWS = 2


class Board:
    def __init__(self, context: Context) -> None:
        self.context = context
        self.grow()
        # What the live blend is given for this record: so many rows for each class in turn.
        self.recalled: Floats = np.zeros(0)
        self.rows = HEAD_ROWS
        # The fast copy of the sums keeps this much of itself per record.
        self.fade = 0.97
        # The mean square of `errors`.
        self.error_square = 0.0
        # Scales the steps: with more features, each must move less.
        self.pace = 1.0
        # A record scored again is in the sums already: its class and stored weight, to leave out.
        self.own_class = -1
        self.own_weight = 0.0

    def grow(self) -> None:
        # Per class: the weighted score, the unweighted one of textbook Naive Bayes, and the slope
        # of the log-loss in a score.
        self.steady: Floats = np.zeros(self.context.capacity)
        self.plain: Floats = np.zeros(self.context.capacity)
        self.errors: Floats = np.zeros(self.context.capacity)

    def clear(self) -> None:
        for c in range(self.context.classes):
            self.steady[c] = 0.0
            self.plain[c] = 0.0

    def judge(self, scores: Floats, classes: int, truth: int, weight: float) -> bool:
        """Set the errors of these scores. True if they ranked another class first."""
        logs.softmax(scores, self.errors, classes)
        right = self.errors[truth]
        self.errors[truth] -= 1.0
        wrong = False
        square = 0.0
        for c in range(classes):
            wrong = wrong or self.errors[c] > right
            self.errors[c] *= weight
            square += self.errors[c] * self.errors[c]
        self.error_square = square / classes
        return wrong

    def is_worth_a_step(self) -> bool:
        """A record that was all but certain, and right, would hardly move a weight."""
        return self.error_square * self.context.classes > 2e-4

    def set_pace(self, features: int) -> None:
        self.pace = math.sqrt(8.0 / max(features, 2))
