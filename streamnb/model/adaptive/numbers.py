"""The track of a number: its histogram bin, a bell curve, and a learned correction."""

import math
from typing import Any

import numpy as np

from streamnb.model.adaptive.board import Board
from streamnb.model.adaptive.track import Track
from streamnb.model.arrays import Floats
from streamnb.model.likelihoods.binned import Binned

# The correction is a slope plus a line through this many knots, this far apart in deviations.
KNOTS = 9
KNOT_GAP = 2.0 / 3.0
# The bell curve may put a class this far behind the best.
BELL_CLIP = 6.0
# Curves are fitted again when their records have grown by this share, or by this many.
REFIT_SHARE = 0.125
LONGEST_WAIT = 2048.0
# The fast copy starts each class with this many pseudo-records from the whole.
PSEUDO_RECORDS = 0.4


class NumberTrack(Track):
    """Means and variances here come from the histogram with its tails pulled in.

    So an outlier, which stays in Welford's sums for ever, counts as one record at the fence.
    """

    memories = (
        *("low", "high", "centre", "deviation", "mean", "variance", "log_variance"),
        *("due", "fences_due", "log_pooled"),
        *("recent_weight", "recent_mean", "recent_m2"),
    )

    def __init__(self, feature: Any, board: Board, features: int) -> None:
        super().__init__(feature, board, features, 1 + KNOTS)
        self.weights[0] *= 0.3
        self.weights[1] *= 0.3
        self.low = self.high = self.centre = self.deviation = self.log_pooled = 0.0
        capacity = self.context.capacity
        self.mean: Floats = np.zeros(capacity)
        self.variance: Floats = np.zeros(capacity)
        self.log_variance: Floats = np.zeros(capacity)
        # The records left before each class's curve, and the fences, are fitted again.
        self.due: Floats = np.zeros(capacity)
        self.fences_due = 0.0
        self.recent_weight: Floats = np.zeros(capacity)
        self.recent_mean: Floats = np.zeros(capacity)
        self.recent_m2: Floats = np.zeros(capacity)
        # The value last weighed: fenced, in deviations, and as a knot and the way on from it.
        self.x = self.z = self.beyond = 0.0
        self.knot = 0

    def attach(self, feature: Any, board: Board) -> None:
        super().attach(feature, board)
        self.numbers: Binned = feature

    def weigh(self) -> bool:
        if not self.numbers.count_bin(0.7):
            return False
        classes = self.context.classes
        for c in range(classes):
            self.first[c] = self.feature.term[c]
        self.compare_counts()
        self.ring_bell()
        for c in range(classes):
            self.board.plain[c] += self.second[c] if self.deviation > 0.0 else self.first[c]
            self.board.steady[c] += (
                self.weights[0] * self.first[c]
                + self.weights[1] * self.second[c]
                + self.adjustments[0, c] * self.z
                + self.adjustments[1 + self.knot, c] * (1.0 - self.beyond)
                + self.adjustments[2 + self.knot, c] * self.beyond
            )
        return True

    def ring_bell(self) -> None:
        self.x = min(max(self.numbers.x, self.low), self.high)
        z = (self.x - self.centre) / self.deviation if self.deviation > 0.0 else 0.0
        self.z = min(max(z, -4.0), 4.0)
        place = min(max(self.z / KNOT_GAP + 0.5 * (KNOTS - 1), 0.0), KNOTS - 1.000001)
        self.knot = int(place)
        self.beyond = place - self.knot
        x = self.x
        # A class with no curve of its own gets the pooled one.
        pooled = z * z + self.log_pooled
        for c in range(self.context.classes):
            gap = x - self.mean[c]
            variance = self.variance[c]
            own = gap * gap / variance + self.log_variance[c] if variance > 0.0 else pooled
            self.second[c] = -0.5 * own
        top = -1e308
        for c in range(self.context.classes):
            top = max(top, self.second[c])
        for c in range(self.context.classes):
            self.second[c] = max(self.second[c] - top, -BELL_CLIP)

    def train(self) -> None:
        self.train_weight(0)
        self.train_weight(1)
        self.adjust(0, self.z, 1.0)
        self.adjust(1 + self.knot, 1.0 - self.beyond, 2.0)
        self.adjust(2 + self.knot, self.beyond, 2.0)

    def observe(self, c: int) -> None:
        self.fences_due -= 1.0
        if self.fences_due <= 0.0:
            before = self.deviation
            self.fit_fences()
            if abs(self.deviation - before) > 0.25 * before:
                self.fit_classes()
        self.due[c] -= 1.0
        if self.due[c] <= 0.0:
            self.fit_class(c)
        for other in range(self.context.classes):
            if self.recent_weight[other] > 1e-9:
                self.recent_weight[other] *= self.board.fade
                self.recent_m2[other] *= self.board.fade
        before = self.recent_weight[c]
        gap = min(max(self.numbers.x, self.low), self.high) - self.recent_mean[c]
        step = gap / (before + 1.0)
        self.recent_weight[c] = before + 1.0
        self.recent_mean[c] += step
        self.recent_m2[c] += before * gap * step

    def recall(self, at: int) -> None:
        """Student densities of 3 degrees of freedom, since the recent sums rest on few records."""
        x = self.x
        for c in range(self.context.classes):
            weight = self.recent_weight[c]
            usual = self.variance[c]
            ratio = 1.0
            if usual > 0.0:
                share = 1.0 / (weight + PSEUDO_RECORDS)
                narrowing = usual / ((self.recent_m2[c] + PSEUDO_RECORDS * usual) * share)
                gap = x - self.mean[c]
                recent_gap = gap - (self.recent_mean[c] - self.mean[c]) * weight * share
                recent_tail = 3.0 * usual + recent_gap * recent_gap * narrowing
                tails = min((3.0 * usual + gap * gap) / recent_tail, 1e9)
                ratio = tails * tails * math.sqrt(narrowing)
            self.board.recalled[at + c] = ratio

    def fit_fences(self) -> None:
        """Fence in the middle 99%, with half its span to spare on each side."""
        histogram = self.numbers.histogram
        total = 0.0
        for c in range(self.context.classes):
            total += self.feature.seen[c]
        unit = self.context.unit
        tail = max(0.005 * total, unit if total >= 10.0 * unit else 0.0)
        low = histogram.centre_past(tail, 1)
        high = histogram.centre_past(tail, -1)
        self.low = low - 0.5 * (high - low)
        self.high = high + 0.5 * (high - low)
        self.fences_due = min(total / unit * REFIT_SHARE, LONGEST_WAIT)
        histogram.moments(-1, self.low, self.high)
        self.centre = histogram.mean
        varies = high > low and histogram.m2 > 1e-280 * total
        self.deviation = math.sqrt(histogram.m2 / total) if varies else 0.0
        self.log_pooled = 2.0 * math.log(self.deviation + 1e-300)

    def fit_class(self, c: int) -> None:
        weight = self.feature.seen[c]
        mean = self.numbers.mean[c]
        m2 = self.numbers.m2[c]
        # No record lies further from the mean than this; inside the fences, Welford's sums serve.
        reach = math.sqrt(m2 / self.context.unit)
        if mean - reach < self.low or mean + reach > self.high:
            self.numbers.histogram.moments(c, self.low, self.high)
            mean = self.numbers.histogram.mean
            m2 = self.numbers.histogram.m2
        prior = max(self.context.var_prior, 1e-6) * self.context.unit
        pooled = self.deviation * self.deviation
        self.mean[c] = mean if weight > 0.0 else self.centre
        self.variance[c] = (m2 + prior * pooled) / (weight + prior) if pooled else 0.0
        self.log_variance[c] = math.log(self.variance[c] + 1e-300)
        self.due[c] = min(weight / self.context.unit * REFIT_SHARE, LONGEST_WAIT)

    def refit(self) -> None:
        self.fit_fences()
        self.fit_classes()

    def fit_classes(self) -> None:
        for c in range(self.context.classes):
            self.fit_class(c)
