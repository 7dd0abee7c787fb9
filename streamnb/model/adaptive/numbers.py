"""The tracks of numbers: a histogram bin, a bell curve, and a learned correction."""

import math
from typing import Any

from streamnb.model.adaptive.board import Board
from streamnb.model.adaptive.tracks import Shapes, Tracks
from streamnb.model.arrays import Floats
from streamnb.model.likelihoods.histogram import Histogram

# The correction is a slope plus a line through this many knots, so many to a deviation.
KNOTS = 9
KNOTS_PER_DEVIATION = 1.5
# The bell curve may put a class this far behind the best.
BELL_CLIP = 6.0
# Curves are fitted again when their records have grown by this share, or by this many.
REFIT_SHARE = 0.125
LONGEST_WAIT = 2048.0
# The fast copy starts each class with this many pseudo-records from the whole.
PSEUDO_RECORDS = 0.4

BY_FEATURE = ("low", "high", "centre", "deviation", "log_pooled", "fences_due")
BY_CLASS = ("mean", "variance", "log_variance", "due", "recent_weight", "recent_mean", "recent_m2")


class NumberTracks(Tracks):
    """A number's column is its slot in the moments.

    Means and variances here come from the histogram with its tails pulled in. So an outlier,
    which stays in Welford's sums for ever, counts as one record at the fence.
    """

    stored_as = "NumberTrack"
    adjustment_rows = 1 + KNOTS
    memories = (*BY_FEATURE, *BY_CLASS)

    # The fences, and the curve of all classes together.
    low: Floats
    high: Floats
    centre: Floats
    deviation: Floats
    log_pooled: Floats
    # Each class's curve.
    mean: Floats
    variance: Floats
    log_variance: Floats
    # The records left before the fences, and each class's curve, are fitted again.
    fences_due: Floats
    due: Floats
    recent_weight: Floats
    recent_mean: Floats
    recent_m2: Floats
    # The value lined up; and once weighed: fenced, in deviations, and as a place among the knots.
    value: Floats
    x: Floats
    z: Floats
    place: Floats
    # Working space: the pooled curve's term, and the best class's.
    pooled: Floats
    top: Floats

    def __init__(self, board: Board, histograms: list[Any]) -> None:
        super().__init__(board)
        self.moments = board.context.moments
        self.histograms = histograms

    def shapes(self, classes: int) -> Shapes:
        single = dict.fromkeys((*BY_FEATURE, "value", "x", "z", "place", "pooled", "top"), ())
        return super().shapes(classes) | single | dict.fromkeys(BY_CLASS, (classes,))

    def start(self, j: int, weight: float) -> None:
        Tracks.start(self, j, 0.3 * weight)

    def weigh(self, start: int, stop: int) -> None:
        self.count_bins(start, stop)
        self.compare_counts(self.moments.seen, start, stop)
        self.place_values(start, stop)
        self.ring_bells(start, stop)
        for c in range(self.context.classes):
            steady = 0.0
            plain = 0.0
            for j in range(start, stop):
                if self.weighed[j]:
                    first, second = self.first[c, j], self.second[c, j]
                    knot = int(self.place[j])
                    beyond = self.place[j] - knot
                    plain += second if self.deviation[j] > 0.0 else first
                    steady += (
                        self.weights[0, j] * first
                        + self.weights[1, j] * second
                        + self.adjustments[0, c, j] * self.z[j]
                        + self.adjustments[1 + knot, c, j] * (1.0 - beyond)
                        + self.adjustments[2 + knot, c, j] * beyond
                    )
            self.board.steady[c] += steady
            self.board.plain[c] += plain

    def count_bins(self, start: int, stop: int) -> None:
        self.sum_classes(self.moments.seen, self.total, start, stop)
        context = self.context
        for j in range(start, stop):
            histogram: Histogram = self.histograms[j]
            self.weighed[j] = histogram.count_bin(self.value[j], 0.7, self.total[j], context)
            for c in range(context.classes):
                self.first[c, j] = context.term[c]

    def place_values(self, start: int, stop: int) -> None:
        for j in range(start, stop):
            self.x[j] = min(max(self.value[j], self.low[j]), self.high[j])
        for j in range(start, stop):
            deviation, gap = self.deviation[j], self.x[j] - self.centre[j]
            z = gap / deviation if deviation > 0.0 else 0.0
            self.pooled[j] = z * z + self.log_pooled[j]
            self.z[j] = min(max(z, -4.0), 4.0)
        middle, last = 0.5 * (KNOTS - 1), KNOTS - 1.000001
        for j in range(start, stop):
            self.place[j] = min(max(self.z[j] * KNOTS_PER_DEVIATION + middle, 0.0), last)
            self.top[j] = -1e308

    def ring_bells(self, start: int, stop: int) -> None:
        for c in range(self.context.classes):
            for j in range(start, stop):
                gap, variance = self.x[j] - self.mean[c, j], self.variance[c, j]
                log_variance, pooled = self.log_variance[c, j], self.pooled[j]
                # A class with no curve of its own gets the pooled one.
                term = -0.5 * (gap * gap / variance + log_variance if variance > 0.0 else pooled)
                self.top[j] = max(self.top[j], term)
                self.second[c, j] = term
        floor = -BELL_CLIP
        for c in range(self.context.classes):
            for j in range(start, stop):
                self.second[c, j] = max(self.second[c, j] - self.top[j], floor)

    def train_one(self, j: int) -> None:
        knot = int(self.place[j])
        beyond = self.place[j] - knot
        self.train_weight(j, 0)
        self.train_weight(j, 1)
        self.adjust(j, 0, self.z[j], 1.0)
        self.adjust(j, 1 + knot, 1.0 - beyond, 2.0)
        self.adjust(j, 2 + knot, beyond, 2.0)

    def observe(self, c: int, start: int, stop: int) -> None:
        for j in range(start, stop):
            self.fences_due[j] -= 1.0
            if self.fences_due[j] <= 0.0:
                before = self.deviation[j]
                self.fit_fences(j)
                if abs(self.deviation[j] - before) > 0.25 * before:
                    self.fit_curves(j)
            self.due[c, j] -= 1.0
            if self.due[c, j] <= 0.0:
                self.fit_curve(c, j)
        usual_fade = self.board.fade
        for other in range(self.context.classes):
            for j in range(start, stop):
                fade = usual_fade if self.recent_weight[other, j] > 1e-9 else 1.0
                self.recent_weight[other, j] *= fade
                self.recent_m2[other, j] *= fade
        for j in range(start, stop):
            before = self.recent_weight[c, j]
            gap = min(max(self.value[j], self.low[j]), self.high[j]) - self.recent_mean[c, j]
            step = gap / (before + 1.0)
            self.recent_weight[c, j] = before + 1.0
            self.recent_mean[c, j] += step
            self.recent_m2[c, j] += before * gap * step

    def recall(self, row: int, start: int, stop: int) -> None:
        """Student densities of 3 degrees of freedom, since the recent sums rest on few records."""
        pseudo = PSEUDO_RECORDS
        for c in range(self.context.classes):
            shift = c * self.board.rows + row - start
            for j in range(start, stop):
                weight, variance = self.recent_weight[c, j], self.variance[c, j]
                usual = variance if variance > 0.0 else 1.0
                share = 1.0 / (weight + pseudo)
                narrowing = usual / ((self.recent_m2[c, j] + pseudo * usual) * share)
                gap = self.x[j] - self.mean[c, j]
                recent_gap = gap - (self.recent_mean[c, j] - self.mean[c, j]) * weight * share
                recent_tail = 3.0 * usual + recent_gap * recent_gap * narrowing
                tails = min((3.0 * usual + gap * gap) / recent_tail, 1e9)
                ratio = tails * tails * math.sqrt(narrowing)
                self.board.recalled[shift + j] = ratio if variance * self.weighed[j] > 0.0 else 1.0

    def refit(self, j: int) -> None:
        if self.histograms[j] is not None:
            self.fit_fences(j)
            self.fit_curves(j)

    def fit_fences(self, j: int) -> None:
        """Fence in the middle 99%, with half its span to spare on each side."""
        histogram: Histogram = self.histograms[j]
        total = 0.0
        for c in range(self.context.classes):
            total += self.moments.seen[c, j]
        unit = self.context.unit
        tail = max(0.005 * total, unit if total >= 10.0 * unit else 0.0)
        low = histogram.centre_past(tail, 1)
        high = histogram.centre_past(tail, -1)
        self.low[j] = low - 0.5 * (high - low)
        self.high[j] = high + 0.5 * (high - low)
        self.fences_due[j] = min(total / unit * REFIT_SHARE, LONGEST_WAIT)
        histogram.moments(-1, self.low[j], self.high[j])
        self.centre[j] = histogram.mean
        varies = high > low and histogram.m2 > 1e-280 * total
        self.deviation[j] = math.sqrt(histogram.m2 / total) if varies else 0.0
        self.log_pooled[j] = 2.0 * math.log(self.deviation[j] + 1e-300)

    def fit_curves(self, j: int) -> None:
        for c in range(self.context.classes):
            self.fit_curve(c, j)

    def fit_curve(self, c: int, j: int) -> None:
        weight, mean, m2 = self.moments.seen[c, j], self.moments.mean[c, j], self.moments.m2[c, j]
        # No record lies further from the mean than this; inside the fences, Welford's sums serve.
        reach = math.sqrt(m2 / self.context.unit)
        if mean - reach < self.low[j] or mean + reach > self.high[j]:
            histogram: Histogram = self.histograms[j]
            histogram.moments(c, self.low[j], self.high[j])
            mean, m2 = histogram.mean, histogram.m2
        prior = max(self.context.var_prior, 1e-6) * self.context.unit
        pooled = self.deviation[j] * self.deviation[j]
        self.mean[c, j] = mean if weight > 0.0 else self.centre[j]
        self.variance[c, j] = (m2 + prior * pooled) / (weight + prior) if pooled else 0.0
        self.log_variance[c, j] = math.log(self.variance[c, j] + 1e-300)
        self.due[c, j] = min(weight / self.context.unit * REFIT_SHARE, LONGEST_WAIT)
