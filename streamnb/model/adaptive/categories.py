"""The tracks of categories and flags."""

import numpy as np

from streamnb.model.adaptive.tracks import Shapes
from streamnb.model.adaptive.words import WordTracks
from streamnb.model.arrays import Floats
from streamnb.model.likelihoods.categorical import Categorical

# The fast copy spans a few dozen records, so few of its categories ever share a slot.
SLOTS = 64
# The fast copy starts each class with this many pseudo-records from the whole.
PSEUDO_RECORDS = 1.6


class CategoryTracks(WordTracks):
    """A value that is not a known category may still be judged by its words."""

    stored_as = "CategoryTrack"
    memories = ("recent", "recent_totals", "unit")

    recent: Floats
    recent_totals: Floats
    # The weight of one new record in the fast copy.
    unit: Floats
    # For the value last weighed: the number of categories, or zero if it is not one of them;
    distinct: Floats
    # and by class, its weight, its weight in the fast copy, and that of all the categories.
    counts: Floats
    recent_counts: Floats
    seen: Floats

    def shapes(self, classes: int) -> Shapes:
        by_class = dict.fromkeys(("recent_totals", "counts", "recent_counts", "seen"), (classes,))
        own: Shapes = {"recent": (SLOTS, classes), "unit": (), "distinct": ()}
        return super().shapes(classes) | by_class | own

    def start(self, j: int, weight: float) -> None:
        WordTracks.start(self, j, weight)
        self.unit[j] = 1.0

    def change_sums(self, j: int) -> None:
        """Slots follow the rows of one table of sums, so they start again with another."""
        np.asarray(self.recent)[..., j] = 0.0
        np.asarray(self.recent_totals)[..., j] = 0.0
        self.unit[j] = 1.0

    def weigh(self, start: int, stop: int) -> None:
        for j in range(start, stop):
            self.look_up(j)
        self.sum_classes(self.seen, self.total, start, stop)
        self.compare_counts(self.seen, start, stop)
        for c in range(self.context.classes):
            steady = 0.0
            plain = 0.0
            for j in range(start, stop):
                if self.distinct[j]:
                    steady += (self.weights[0, j] + self.adjustments[0, c, j]) * self.first[c, j]
                    plain += self.first[c, j]
            self.board.steady[c] += steady
            self.board.plain[c] += plain
        for j in range(start, stop):
            self.weighed[j] = True if self.distinct[j] else self.weigh_one(j)

    def look_up(self, j: int) -> None:
        feature: Categorical = self.features[j]
        row = feature.find(feature.key())
        self.distinct[j] = len(feature.rows) if row >= 0 else 0
        for c in range(self.context.classes):
            count = feature.counts[row, c] if row >= 0 else 0.0
            self.first[c, j] = count
            self.counts[c, j] = count
            self.recent_counts[c, j] = self.recent[row & (SLOTS - 1), c, j]
            self.seen[c, j] = feature.seen[c]

    def train_one(self, j: int) -> None:
        if self.distinct[j]:
            self.train_weight(j, 0)
            self.adjust_first(j)
        else:
            WordTracks.train_one(self, j)

    def observe(self, c: int, start: int, stop: int) -> None:
        for j in range(start, stop):
            unit = self.unit[j] / self.board.fade
            if unit > 1e12:
                for other in range(self.context.classes):
                    self.recent_totals[other, j] = self.recent_totals[other, j] / unit + 1e-30
                    for slot in range(SLOTS):
                        self.recent[slot, other, j] = self.recent[slot, other, j] / unit + 1e-30
                unit = 1.0
            feature: Categorical = self.features[j]
            self.recent[feature.learned_row & (SLOTS - 1), c, j] += unit
            self.recent_totals[c, j] += unit
            self.unit[j] = unit

    def recall(self, row: int, start: int, stop: int) -> None:
        one = self.context.unit
        for c in range(self.context.classes):
            shift = c * self.board.rows + row - start
            for j in range(start, stop):
                distinct, prior = self.distinct[j], PSEUDO_RECORDS * self.unit[j]
                rarity = (self.seen[c, j] + one * distinct) / (self.counts[c, j] + one)
                expected = self.recent_totals[c, j] + prior
                lift = (self.recent_counts[c, j] * rarity + prior) / expected
                self.board.recalled[shift + j] = lift if distinct else 1.0
