"""A track turns one feature's sums into evidence, and learns how far to believe it."""

import math
from typing import Any

import numpy as np

from streamnb.model.adaptive.board import Board
from streamnb.model.arrays import Floats, padded, room_for
from streamnb.model.likelihoods.feature import Feature

Shapes = dict[str, tuple[int, ...]]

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


class Tracks:
    """The tracks of one family of features, a column each, so that one loop serves many.

    For the columns from `start` to `stop`: `weigh` adds evidence from all records to the board,
    and `train` moves the weights against the board's errors. `observe` keeps a copy of the sums
    that fades fast, and `recall` gives the ratio of that copy's likelihood to the whole's.

    This family is that of any likelihood: its term, clipped and weighted.
    """

    stored_as = "Track"
    adjustment_rows = 1
    # The tables that hold short-term memory.
    memories = tuple[str, ...]()

    # Two terms, and a weight for each.
    first: Floats
    second: Floats
    weights: Floats
    adjustments: Floats
    squares: Floats
    steps: Floats
    # One if the value last weighed said anything.
    weighed: Floats
    # The weight of what `recall` gives, and its sum of squared slopes.
    trust: Floats
    trust_squares: Floats
    # For `compare_counts`: the weight of all records, and of those like this one.
    total: Floats
    alike: Floats

    def __init__(self, board: Board) -> None:
        self.board = board
        self.context = board.context
        self.features: list[Any] = []
        self.columns = 0

    def shapes(self, classes: int) -> Shapes:
        """Each table's shape for one column. An axis of classes comes last."""
        single = ("steps", "weighed", "trust", "trust_squares", "total", "alike")
        return dict.fromkeys(single, ()) | {
            "first": (classes,),
            "second": (classes,),
            "weights": (2,),
            "adjustments": (self.adjustment_rows, classes),
            "squares": (2 + self.adjustment_rows,),
        }

    def table(self, name: str) -> Floats:
        """A view of a table, for the classes that there are."""
        shape = self.shapes(self.context.classes)[name]
        result: Floats = np.asarray(getattr(self, name))[tuple(map(slice, shape))]
        return result

    def grow(self, columns: int) -> None:
        """Make room for that many columns, and for the context's classes."""
        for name, shape in self.shapes(self.context.capacity).items():
            old = getattr(self, name) if self.columns else np.zeros((*shape, 0))
            setattr(self, name, padded(old, *shape, columns))
        self.columns = columns

    def reserve(self, more: int) -> None:
        taken = len(self.features)
        if taken + more > self.columns:
            self.grow(room_for(taken, more))

    def add(self, feature: Any, among: int) -> int:
        """Start a track for one of so many features, and give its column."""
        self.reserve(1)
        j = len(self.features)
        self.features.append(feature)
        # Many features overlap, so each starts with less say.
        self.start(j, min(1.0, math.pow(4.0 / max(among, 1), 0.6)))
        self.trust_squares[j] = FIRST_SQUARES
        self.loosen(j)
        self.refit(j)
        return j

    def start(self, j: int, weight: float) -> None:
        self.weights[0, j] = weight
        self.weights[1, j] = weight

    def loosen(self, j: int) -> None:
        """Take steps as large as at the start."""
        for slot in range(self.squares.shape[0]):
            self.squares[slot, j] = FIRST_SQUARES

    def refit(self, j: int) -> None:
        """Work out afresh whatever is derived from the feature's sums."""

    def change_sums(self, j: int) -> None:
        """The track has been copied from one over other sums."""
        self.refit(j)

    def weigh(self, start: int, stop: int) -> None:
        for j in range(start, stop):
            self.weighed[j] = self.weigh_one(j)

    def weigh_one(self, j: int) -> bool:
        feature: Feature = self.features[j]
        if not feature.weigh():
            return False
        self.level_term()
        for c in range(self.context.classes):
            term = self.context.term[c]
            self.second[c, j] = term
            self.board.steady[c] += self.weights[1, j] * term
            self.board.plain[c] += term
        return True

    def level_term(self) -> None:
        """Make the best class's term zero, and clip the others."""
        top = -1e308
        for c in range(self.context.classes):
            top = max(top, self.context.term[c])
        for c in range(self.context.classes):
            self.context.term[c] = max(self.context.term[c] - top, -BAG_CLIP)

    def smoothing(self) -> float:
        return max(self.context.alpha, 1e-6) * self.context.unit

    def sum_classes(self, table: Floats, sums: Floats, start: int, stop: int) -> None:
        for j in range(start, stop):
            sums[j] = table[0, j]
        for c in range(1, self.context.classes):
            for j in range(start, stop):
                sums[j] += table[c, j]

    def compare_counts(self, seen: Floats, start: int, stop: int) -> None:
        """Turn `first` from each class's weight among records like this one into evidence.

        `total` must hold the sums of `seen`.
        """
        own = self.board.own_class
        if own >= 0:
            for j in range(start, stop):
                self.first[own, j] = max(self.first[own, j] - self.board.own_weight, 0.0)
        self.sum_classes(self.first, self.alike, start, stop)
        prior = self.smoothing()
        for c in range(self.context.classes):
            for j in range(start, stop):
                found = self.first[c, j] * self.total[j] + prior * seen[c, j] + 1e-300
                expected = (self.alike[j] + prior) * seen[c, j] + 1e-300
                self.first[c, j] = soft_log(found / expected)

    def observe(self, c: int, start: int, stop: int) -> None:
        pass

    def recall(self, row: int, start: int, stop: int) -> None:
        """Fill the board's rows from this one on."""
        for c in range(self.context.classes):
            shift = c * self.board.rows + row - start
            for j in range(start, stop):
                self.board.recalled[shift + j] = 1.0

    def train(self, start: int, stop: int) -> None:
        worth_it = self.board.is_worth_a_step()
        for j in range(start, stop):
            self.steps[j] += self.weighed[j]
            if worth_it and self.weighed[j]:
                self.train_one(j)

    def train_one(self, j: int) -> None:
        self.train_weight(j, 1)

    def train_weight(self, j: int, term: int) -> None:
        """Evidence may come to count for nothing, but never against itself."""
        slope = 0.0
        for c in range(self.context.classes):
            slope += self.board.errors[c] * (self.second[c, j] if term else self.first[c, j])
        step = SHARED_STEP * self.rate(j, term, slope * slope)
        self.weights[term, j] = max(self.weights[term, j] - step * slope, 0.0)

    def adjust_first(self, j: int) -> None:
        """Train each class's own addition to the weight of `first`."""
        square = 0.0
        for c in range(self.context.classes):
            slope = self.board.errors[c] * self.first[c, j]
            square += slope * slope
        step = CLASS_STEP * self.rate(j, 2, square / self.context.classes)
        for c in range(self.context.classes):
            self.adjustments[0, c, j] -= step * self.board.errors[c] * self.first[c, j]

    def adjust(self, j: int, row: int, amount: float, haste: float) -> None:
        """Train a row of adjustments that was added to the scores `amount` times."""
        rate = self.rate(j, 2 + row, amount * amount * self.board.error_square)
        step = haste * CLASS_STEP * rate * amount
        for c in range(self.context.classes):
            self.adjustments[row, c, j] -= step * self.board.errors[c]

    def rate(self, j: int, slot: int, square: float) -> float:
        squares = self.squares[slot, j] * SQUARES_KEPT + square + 1e-6
        self.squares[slot, j] = squares
        return self.board.pace / math.sqrt(squares)
