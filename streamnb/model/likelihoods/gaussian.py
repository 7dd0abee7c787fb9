"""A normal distribution per class."""

import math
from collections.abc import Hashable
from math import erf
from typing import Any

import numpy as np

from streamnb.model import uncompiled
from streamnb.model.arrays import Floats, Indices, head, padded
from streamnb.model.context import Context
from streamnb.model.likelihoods.numeric import Numeric, ranges

try:
    import cython
except ImportError:
    globals()["cython"] = uncompiled

# Rows scored at a time, so that one column of them stays in the fastest cache.
BLOCK = 256


def log_density(x: float, mean: float, curvature: float, peak: float) -> float:
    return peak - (x - mean) * (x - mean) * curvature


def score_rows(matrix: Floats, curves: Floats, scores: Floats) -> None:
    """Add to `scores[class, row]`, given each column's `Gaussian.curves`."""
    xs = np.zeros(BLOCK)
    there = np.zeros(BLOCK)
    with cython.nogil:
        for block in range((matrix.shape[0] + BLOCK - 1) // BLOCK):
            start = block * BLOCK
            size = min(BLOCK, matrix.shape[0] - start)
            for j in range(matrix.shape[1]):
                low = curves[j, 0, 3]
                high = curves[j, 0, 4]
                for i in range(size):
                    x = matrix[start + i, j]
                    there[i] = 1.0 if x == x else 0.0
                    x = x if x > low else low
                    xs[i] = x if x < high else high
                for c in range(scores.shape[0]):
                    mean = curves[j, c, 0]
                    curvature = curves[j, c, 1]
                    peak = curves[j, c, 2]
                    for i in range(size):
                        scores[c, start + i] += there[i] * log_density(xs[i], mean, curvature, peak)


class Gaussian(Numeric):
    """variance = (m2 + var_prior * pooled variance) / (n + var_prior).

    The pooled variance follows the feature's scale, so no result depends on its unit.
    """

    kind = "gaussian"

    def __init__(self, name: Hashable, context: Context) -> None:
        super().__init__(name, context)
        self.curvature: Floats = np.zeros(context.capacity)
        self.peak: Floats = np.zeros(context.capacity)
        self.low = 0.0
        self.high = 0.0
        self.varies = False
        # The context's unit when the curves above were fitted; zero once they are out of date.
        self.fitted_at = 0.0

    def learn(self, c: int, weight: float) -> None:
        Numeric.learn(self, c, weight)
        self.fitted_at = 0.0

    def add_groups(self, positions: Indices, seen: Floats, mean: Floats, m2: Floats) -> None:
        Numeric.add_groups(self, positions, seen, mean, m2)
        self.fitted_at = 0.0

    def fit(self) -> bool:
        """Bring the curves up to date. False if the feature is constant."""
        if self.fitted_at == self.context.unit:
            return self.varies
        self.fitted_at = self.context.unit
        self.varies = self.pool()
        if not self.varies:
            return False
        pooled = self.pooled_variance
        prior = self.context.var_prior * self.context.unit
        for c in range(self.context.classes):
            if self.seen[c] > 0.0:
                variance = (self.m2[c] + prior * pooled) / (self.seen[c] + prior)
                variance = max(variance, pooled * 1e-18)
                self.curvature[c] = 0.5 / variance
                self.peak[c] = -0.5 * math.log(6.283185307179586 * variance)
        # Further out, rounding would erase the difference between the classes' means.
        reach = 1e6 * math.sqrt(pooled)
        self.low = self.pooled_mean - reach
        self.high = self.pooled_mean + reach
        return True

    def score(self) -> bool:
        if not self.fit():
            return False
        x = min(max(self.x, self.low), self.high)
        for c in range(self.context.classes):
            self.term[c] = log_density(x, self.mean[c], self.curvature[c], self.peak[c])
        return True

    def curves(self, into: Floats) -> None:
        """Write each class's curve, and the range of x, for `score_rows`; zeros if constant."""
        if self.fit():
            for c in range(self.context.classes):
                into[c, 0] = self.mean[c]
                into[c, 1] = self.curvature[c]
                into[c, 2] = self.peak[c]
                into[c, 3] = self.low
                into[c, 4] = self.high

    def grow(self, capacity: int) -> None:
        super().grow(capacity)
        self.curvature = padded(self.curvature, capacity)
        self.peak = padded(self.peak, capacity)

    def rescale(self, factor: float) -> None:
        super().rescale(factor)
        self.fitted_at = 0.0

    def distribution(self) -> tuple[list[Any], Floats]:
        seen = head(self.seen, self.context.classes)
        if not self.fit():
            return [f"{self.pooled_mean:g}"], seen[None, :]
        mean = head(self.mean, len(seen))
        deviation = np.sqrt(0.5 / np.where(seen > 0.0, head(self.curvature, len(seen)), np.inf))
        lows, highs = (mean - 3 * deviation)[seen > 0.0], (mean + 3 * deviation)[seen > 0.0]
        edges = np.linspace(lows.min(), highs.max(), 33)
        z = (edges[:, None] - mean) / np.where(seen > 0.0, deviation * 2**0.5, 1.0)
        return ranges(edges), np.diff(np.vectorize(erf)(z), axis=0) / 2 * seen
