"""The normal curves of a model's numbers, fitted and scored many features at a time."""

import math

import numpy as np

from streamnb.model import uncompiled
from streamnb.model.arrays import Floats, Indices, padded
from streamnb.model.context import Context

try:
    import cython
except ImportError:
    globals()["cython"] = uncompiled

# Rows scored at a time, so that one column of them stays in the fastest cache.
BLOCK = 256
ONE_OVER_PI = 1.0 / np.pi
# In pooled deviations. Further out, rounding would erase the difference between the classes' means.
REACH = 1e6


class Runs:
    """Some slots, as `count` ranges. A record with its usual features is a single range."""

    def __init__(self) -> None:
        self.count = 0
        self.starts: Indices = np.zeros(1, dtype=np.int64)
        self.stops: Indices = np.zeros(1, dtype=np.int64)

    def begin(self, slot: int) -> None:
        if self.count == len(self.starts):
            self.starts = padded(self.starts, 2 * self.count)
            self.stops = padded(self.stops, 2 * self.count)
        self.starts[self.count] = slot
        self.stops[self.count] = slot + 1
        self.count += 1


class Curves:
    """log density = log(curvature / π) / 2 - curvature * (x - mean)².

    The curvature is half of 1 / variance, and variance = (m2 + var_prior * pooled variance) /
    (n + var_prior). The pooled variance follows the feature's scale, so no result depends on its
    unit. A constant feature has no curvature, and says nothing; nor has a class without records.
    """

    def __init__(self, context: Context) -> None:
        self.context = context
        self.moments = context.moments
        self.alone = Runs()
        self.unit = 0.0
        self.classes = 0
        self.slots = 0

    def allocate(self) -> None:
        """Left until the first score, which a shard never makes."""
        self.slots = self.moments.slots
        self.classes = self.context.classes
        self.curvature: Floats = np.zeros((self.classes, self.slots))
        # Zero for a constant feature.
        self.pooled_variance: Floats = np.zeros(self.slots)
        # One more than the moments' count of changes when the slot was fitted.
        self.fitted: Floats = np.zeros(self.slots)

    def refresh(self, start: int, stop: int) -> None:
        if self.slots != self.moments.slots or self.classes != self.context.classes:
            self.allocate()
        if self.unit != self.context.unit:
            self.unit = self.context.unit
            self.moments.changes += 1
        now = self.moments.changes + 1.0
        for j in range(start, stop):
            if self.fitted[j] != now:
                self.fit(j, stop, now)
                break

    def fit(self, start: int, stop: int, now: float) -> None:
        moments = self.moments
        moments.pool(self.classes, start, stop)
        row = moments.pooled
        for j in range(start, stop):
            total = moments.seen[row, j]
            pooled = moments.m2[row, j] / (total if total > 0.0 else 1.0)
            self.pooled_variance[j] = pooled if pooled > 1e-280 else 0.0
            self.fitted[j] = now
        prior = self.context.var_prior * self.unit
        for c in range(self.classes):
            for j in range(start, stop):
                pooled, seen = self.pooled_variance[j], moments.seen[c, j]
                weight = seen + prior
                spread = max(moments.m2[c, j] + prior * pooled, 1e-18 * weight * pooled)
                # Tiny weights of tiny values can leave nothing of the spread.
                spread = spread if spread > 0.0 else 1e-300
                self.curvature[c, j] = 0.5 * weight / spread if min(pooled, seen) > 0.0 else 0.0

    def score(self, runs: Runs, scores: Floats) -> None:
        """Add the log densities of the values in hand to each class's score."""
        moments = self.moments
        for i in range(runs.count):
            start, stop = runs.starts[i], runs.stops[i]
            self.refresh(start, stop)
            for j in range(start, stop):
                gap = moments.x[j] - moments.mean[moments.pooled, j]
                if gap * gap > REACH * REACH * self.pooled_variance[j]:
                    moments.x[j] = self.edge(j, 1.0 if gap > 0.0 else -1.0)
        for c in range(self.context.classes):
            distance = 0.0
            # The curves' heights are multiplied while they fit a float, to save logarithms.
            heights = 1.0
            logarithms = 0.0
            for i in range(runs.count):
                for j in range(runs.starts[i], runs.stops[i]):
                    curvature = float(self.curvature[c, j])
                    gap = moments.x[j] - moments.mean[c, j]
                    distance += gap * gap * curvature
                    more = heights * (curvature * ONE_OVER_PI)
                    if 1e-300 < more < 1e300:
                        heights = more
                    elif curvature > 0.0:
                        logarithms += math.log(heights)
                        heights = curvature * ONE_OVER_PI
            scores[c] += 0.5 * (logarithms + math.log(heights)) - distance

    def edge(self, slot: int, side: float) -> float:
        centre: float = self.moments.mean[self.moments.pooled, slot]
        return centre + side * REACH * math.sqrt(self.pooled_variance[slot])

    def varies(self, slot: int) -> bool:
        self.refresh(slot, slot + 1)
        return bool(self.pooled_variance[slot] > 0.0)

    def score_one(self, slot: int, x: float, scores: Floats) -> None:
        self.moments.x[slot] = x
        self.alone.count = 0
        self.alone.begin(slot)
        self.score(self.alone, scores)

    def table(self, slots: Indices) -> Floats:
        """For each of these slots and each class: mean, curvature, peak, lowest and highest x."""
        table = np.zeros((len(slots), self.context.classes, 5))
        for i in range(len(slots)):
            j = slots[i]
            self.refresh(j, j + 1)
            for c in range(self.classes):
                curvature = self.curvature[c, j]
                table[i, c, 0] = self.moments.mean[c, j]
                table[i, c, 1] = curvature
                table[i, c, 2] = 0.5 * math.log(curvature * ONE_OVER_PI) if curvature else 0.0
                table[i, c, 3] = self.edge(j, -1.0)
                table[i, c, 4] = self.edge(j, 1.0)
        return np.asarray(table)


def score_rows(matrix: Floats, table: Floats, scores: Floats) -> None:
    """Add to `scores[class, row]`, given the `Curves.table` of the matrix's columns."""
    xs = np.zeros(BLOCK)
    there = np.zeros(BLOCK)
    with cython.nogil:
        for block in range((matrix.shape[0] + BLOCK - 1) // BLOCK):
            start = block * BLOCK
            size = min(BLOCK, matrix.shape[0] - start)
            for j in range(matrix.shape[1]):
                low = table[j, 0, 3]
                high = table[j, 0, 4]
                for i in range(size):
                    x = matrix[start + i, j]
                    there[i] = 1.0 if x == x else 0.0
                    x = x if x > low else low
                    xs[i] = x if x < high else high
                for c in range(scores.shape[0]):
                    mean = table[j, c, 0]
                    curvature = table[j, c, 1]
                    peak = table[j, c, 2]
                    for i in range(size):
                        gap = xs[i] - mean
                        scores[c, start + i] += there[i] * (peak - gap * gap * curvature)
