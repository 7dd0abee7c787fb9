"""A track turns one feature's sums into evidence, and learns how far to believe it."""

import math
from typing import Any

import numpy as np

from streamnb.model.adaptive.board import Board
from streamnb.model.arrays import Floats, padded
from streamnb.model.likelihoods.feature import Feature

# No value may shift a class's log-odds by more than this before weighting; a bag has many values.
CLIP = 3.0
BAG_CLIP = 60.0
# AdaGrad: step sizes, the sum of squared slopes at the start, and how much of it is kept per step
# so that learning never stops.
SHARED_STEP = 0.07
CLASS_STEP = 0.1
FIRST_SQUARES = 4.0
SQUARES_KEPT = 0.9999


class Track:
    """The track for any likelihood: its term, clipped and weighted.

    `weigh` adds evidence from all records to the board, and `train` moves the weights against the
    board's errors. `observe` keeps a copy of the sums that fades fast, and `recall` gives what that
    copy says beyond the whole.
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
        top = -1e308
        for c in range(self.context.classes):
            top = max(top, self.feature.term[c])
        middle = 0.0
        for c in range(self.context.classes):
            self.second[c] = max(self.feature.term[c] - top, -BAG_CLIP)
            middle += self.second[c] / self.context.classes
        for c in range(self.context.classes):
            self.second[c] -= middle
            self.board.steady[c] += self.weights[1] * self.second[c]
            self.board.plain[c] += self.second[c]
        return True

    def train(self) -> None:
        slope = 0.0
        for c in range(self.context.classes):
            slope += self.board.errors[c] * self.second[c]
        self.move(1, slope)

    def observe(self, c: int) -> None:
        pass

    def recall(self, at: int) -> None:
        for c in range(self.context.classes):
            self.board.recalled[at + c] = 0.0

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
        prior = max(self.context.alpha, 1e-6) * self.context.unit
        for c in range(self.context.classes):
            seen = self.feature.seen[c]
            lift = (self.first[c] * total + prior * seen) / ((alike + prior) * seen + 1e-300)
            self.first[c] = self.clip(math.log(lift + 1e-300)) if seen > 0.0 else 0.0

    def clip(self, evidence: float) -> float:
        return min(max(evidence, -CLIP), CLIP)

    def train_first(self) -> None:
        """Train the weight of `first`, and each class's adjustment of it."""
        slope = 0.0
        square = 0.0
        for c in range(self.context.classes):
            part = self.board.errors[c] * self.first[c]
            slope += part
            square += part * part
        self.move(0, slope)
        step = CLASS_STEP * self.rate(2, square / self.context.classes)
        for c in range(self.context.classes):
            self.adjustments[0, c] -= step * self.board.errors[c] * self.first[c]

    def move(self, term: int, slope: float) -> None:
        """Evidence may count for nothing, but never against itself."""
        step = SHARED_STEP * self.rate(term, slope * slope)
        self.weights[term] = max(self.weights[term] - step * slope, 0.0)

    def rate(self, slot: int, square: float) -> float:
        self.squares[slot] = self.squares[slot] * SQUARES_KEPT + square + 1e-6
        return self.board.pace / math.sqrt(self.squares[slot])

    def adjust(self, row: int, amount: float, haste: float) -> None:
        """Train a row of adjustments that was added to the scores `amount` times."""
        rate = self.rate(2 + row, amount * amount * self.board.error_square)
        step = haste * CLASS_STEP * rate * amount
        for c in range(self.context.classes):
            self.adjustments[row, c] -= step * self.board.errors[c]

    def grow(self, capacity: int) -> None:
        for name in ("first", "second", "adjustments", *self.memories):
            table = np.asarray(getattr(self, name))
            if table.ndim:
                setattr(self, name, padded(table, *table.shape[: table.ndim - 1], capacity))

    def refit(self) -> None:
        """Work out afresh whatever is derived from the feature's sums."""
