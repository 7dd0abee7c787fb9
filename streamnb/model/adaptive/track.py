"""A track turns one feature's sums into evidence, and learns how far to believe it."""

import math
from typing import Any

import numpy as np

from streamnb.model.adaptive.board import Board
from streamnb.model.arrays import Floats, padded
from streamnb.model.likelihoods.feature import Feature

# A term may put a class this far behind the best: generous, as a bag has many values.
BAG_CLIP = 60.0
# AdaGrad: step sizes, the sum of squared slopes at the start, and how much of it is kept per step
# so that learning never stops.
SHARED_STEP = 0.07
CLASS_STEP = 0.1
FIRST_SQUARES = 4.0
SQUARES_KEPT = 0.9999


def soft_log(ratio: float) -> float:
    """4 tanh(log(ratio) / 4): the logarithm near 1, but never beyond ±4, and much cheaper.

    So no one value can shift a class's log-odds by more than that, before weighting.
    """
    root = math.sqrt(ratio)
    return 4.0 - 8.0 / (root + 1.0)


def soften(board: Board, start: int, stop: int) -> None:
    for at in range(start, stop):
        board.recalled[at] = soft_log(board.recalled[at])


class Track:
    """The track for any likelihood: its term, clipped and weighted.

    `weigh` adds evidence from all records to the board, and `train` moves the weights against the
    board's errors. `observe` keeps a copy of the sums that fades fast, and `recall` gives the ratio
    of that copy's likelihood to the whole's.
    """

    # The names of the attributes that hold short-term memory; their tables have a class axis last.
    memories = tuple[str, ...]()

    def __init__(self, feature: Any, board: Board, features: int, rows: int = 1) -> None:
        self.attach(feature, board)
        capacity = self.context.capacity
        # Two terms, and a weight for each. Many features overlap, so each starts with less say.
        self.first: Floats = np.zeros(capacity)
        self.second: Floats = np.zeros(capacity)
        self.weights: Floats = np.full(2, min(1.0, (4.0 / max(features, 1)) ** 0.6))
        self.adjustments: Floats = np.zeros((rows, capacity))
        self.squares: Floats = np.full(2 + rows, FIRST_SQUARES)
        self.steps = 0.0
        # Whether the value last weighed said anything.
        self.weighed = False
        # The weight of what `recall` gives, and its sum of squared slopes.
        self.trust = 0.0
        self.trust_squares = FIRST_SQUARES

    def attach(self, feature: Any, board: Board) -> None:
        self.feature: Feature = feature
        self.board = board
        self.context = board.context

    def weigh(self) -> bool:
        if not self.feature.weigh():
            return False
        for c in range(self.context.classes):
            self.second[c] = self.feature.term[c]
        self.level(self.second)
        for c in range(self.context.classes):
            self.board.steady[c] += self.weights[1] * self.second[c]
            self.board.plain[c] += self.second[c]
        return True

    def level(self, term: Floats) -> None:
        """Make the best class's term zero, and clip the others."""
        top = -1e308
        for c in range(self.context.classes):
            top = max(top, term[c])
        for c in range(self.context.classes):
            term[c] = max(term[c] - top, -BAG_CLIP)

    def smoothing(self) -> float:
        return max(self.context.alpha, 1e-6) * self.context.unit

    def train(self) -> None:
        self.train_weight(1)

    def observe(self, c: int) -> None:
        pass

    def recall(self, at: int) -> None:
        for c in range(self.context.classes):
            self.board.recalled[at + c] = 1.0

    def compare_counts(self) -> None:
        """Turn `first` from each class's weight among records like this one into evidence."""
        own = self.board.own_class
        if own >= 0:
            self.first[own] = max(self.first[own] - self.board.own_weight, 0.0)
        alike = 0.0
        total = 0.0
        for c in range(self.context.classes):
            alike += self.first[c]
            total += self.feature.seen[c]
        prior = self.smoothing()
        for c in range(self.context.classes):
            seen = self.feature.seen[c]
            found = self.first[c] * total + prior * seen + 1e-300
            self.first[c] = soft_log(found / ((alike + prior) * seen + 1e-300))

    def train_weight(self, term: int) -> None:
        """Evidence may come to count for nothing, but never against itself."""
        slope = 0.0
        for c in range(self.context.classes):
            slope += self.board.errors[c] * (self.second[c] if term else self.first[c])
        step = SHARED_STEP * self.rate(term, slope * slope)
        self.weights[term] = max(self.weights[term] - step * slope, 0.0)

    def adjust_first(self) -> None:
        """Train each class's own addition to the weight of `first`."""
        square = 0.0
        for c in range(self.context.classes):
            slope = self.board.errors[c] * self.first[c]
            square += slope * slope
        step = CLASS_STEP * self.rate(2, square / self.context.classes)
        for c in range(self.context.classes):
            self.adjustments[0, c] -= step * self.board.errors[c] * self.first[c]

    def rate(self, slot: int, square: float) -> float:
        self.squares[slot] = self.squares[slot] * SQUARES_KEPT + square + 1e-6
        return self.board.pace / math.sqrt(self.squares[slot])

    def adjust(self, row: int, amount: float, haste: float) -> None:
        """Train a row of adjustments that was added to the scores `amount` times."""
        rate = self.rate(2 + row, amount * amount * self.board.error_square)
        step = haste * CLASS_STEP * rate * amount
        for c in range(self.context.classes):
            self.adjustments[row, c] -= step * self.board.errors[c]

    def loosen(self) -> None:
        """Take steps as large as at the start."""
        np.asarray(self.squares)[:] = FIRST_SQUARES

    def grow(self, capacity: int) -> None:
        for name in ("first", "second", "adjustments", *self.memories):
            table = np.asarray(getattr(self, name))
            if table.ndim:
                setattr(self, name, padded(table, *table.shape[: table.ndim - 1], capacity))

    def refit(self) -> None:
        """Work out afresh whatever is derived from the feature's sums."""
