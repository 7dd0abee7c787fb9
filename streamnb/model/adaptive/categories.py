"""The track of a category or a flag."""

from typing import Any

import numpy as np

from streamnb.model.adaptive.board import Board
from streamnb.model.adaptive.words import WordsTrack
from streamnb.model.arrays import Floats
from streamnb.model.likelihoods.categorical import Categorical

# The fast copy spans a few dozen records, so few of its categories ever share a slot.
SLOTS = 64
# The fast copy starts each class with this many pseudo-records from the whole.
PSEUDO_RECORDS = 1.6


class CategoryTrack(WordsTrack):
    """A value that is not a known category may still be judged by its words."""

    memories = ("recent", "recent_totals", "unit")

    def __init__(self, feature: Any, board: Board, features: int) -> None:
        super().__init__(feature, board, features)
        # The category's row in the sums, or -1 if the value was judged as text instead.
        self.row = -1

    def attach(self, feature: Any, board: Board) -> None:
        super().attach(feature, board)
        self.categories: Categorical = feature
        # Slots follow the rows of one table of sums, so they start again with another.
        self.recent: Floats = np.zeros((SLOTS, self.context.capacity))
        self.recent_totals: Floats = np.zeros(self.context.capacity)
        self.unit = 1.0

    def weigh(self) -> bool:
        self.row = self.categories.find(self.categories.key())
        if self.row < 0:
            return WordsTrack.weigh(self)
        for c in range(self.context.classes):
            self.first[c] = self.categories.counts[self.row, c]
        self.compare_counts()
        for c in range(self.context.classes):
            self.board.steady[c] += (self.weights[0] + self.adjustments[0, c]) * self.first[c]
            self.board.plain[c] += self.first[c]
        return True

    def train(self) -> None:
        if self.row < 0:
            WordsTrack.train(self)
        else:
            self.train_weight(0)
            self.adjust_first()

    def observe(self, c: int) -> None:
        self.unit /= self.board.fade
        if self.unit > 1e12:
            for other in range(self.context.classes):
                self.recent_totals[other] = self.recent_totals[other] / self.unit + 1e-30
                for slot in range(SLOTS):
                    self.recent[slot, other] = self.recent[slot, other] / self.unit + 1e-30
            self.unit = 1.0
        self.recent[self.categories.learned_row % SLOTS, c] += self.unit
        self.recent_totals[c] += self.unit

    def recall(self, at: int) -> None:
        if self.row < 0:
            WordsTrack.recall(self, at)
            return
        slot = self.row % SLOTS
        one = self.context.unit
        kinds = len(self.categories.rows)
        prior = PSEUDO_RECORDS * self.unit
        for c in range(self.context.classes):
            usual = (self.categories.counts[self.row, c] + one) / (
                self.feature.seen[c] + one * kinds
            )
            lift = (self.recent[slot, c] / usual + prior) / (self.recent_totals[c] + prior)
            self.board.recalled[at + c] = lift
