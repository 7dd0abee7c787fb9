"""The sums behind every likelihood for numbers: weight, mean and squared deviation per class."""

from collections.abc import Hashable
from typing import Any

import numpy as np

from streamnb.model import limits, uncompiled, values
from streamnb.model.arrays import Floats, Indices, State, head, padded, scale, stored
from streamnb.model.context import Context
from streamnb.model.likelihoods.feature import Feature

try:
    import cython
except ImportError:
    globals()["cython"] = uncompiled

LARGEST = limits.MAX_MAGNITUDE
WITHIN_RANGE = f"a number between ±{LARGEST:g}"


def combine(
    seen: Floats, mean: Floats, m2: Floats, at: int, weight: float, centre: float, spread: float
) -> None:
    """Add a group with that mean and sum of squared deviations (Chan, Golub and LeVeque).

    One record is a group with no spread, which makes this Welford's update. Nothing is ever
    subtracted from `m2`, so a variance cannot turn negative.
    """
    before = seen[at]
    seen[at] = before + weight
    gap = centre - mean[at]
    step = gap * (weight / (before + weight))
    mean[at] += step
    m2[at] += spread + before * gap * step


def add_rows(
    matrix: Floats, classes: Indices, weights: Floats, seen: Floats, mean: Floats, m2: Floats
) -> int:
    """Add a matrix to sums laid out class by class. Gives a column that is too large, or -1."""
    width = matrix.shape[1]
    with cython.nogil:
        for i in range(matrix.shape[0]):
            weight = weights[i]
            first = classes[i] * width
            for j in range(width):
                x = matrix[i, j]
                if abs(x) > LARGEST:
                    return j
                if x == x and weight > 0.0:
                    combine(seen, mean, m2, first + j, weight, x, 0.0)
    return -1


class Numeric(Feature):
    def __init__(self, name: Hashable, context: Context) -> None:
        super().__init__(name, context)
        self.mean: Floats = np.zeros(context.capacity)
        self.m2: Floats = np.zeros(context.capacity)
        self.x = 0.0
        self.pooled_mean = 0.0
        self.pooled_variance = 0.0
        # How values follow one another gives away counters and timestamps.
        self.previous = 0.0
        self.rises = 0
        self.falls = 0

    def read(self, value: Any, learning: bool) -> bool:
        x = value if type(value) is float else values.to_number(self.name, value)
        if not -LARGEST <= x <= LARGEST:
            if x != x:
                return False
            if learning:
                raise values.refusal(self.name, value, WITHIN_RANGE)
            x = LARGEST if x > 0.0 else -LARGEST
        self.x = x
        return True

    def learn(self, c: int, weight: float) -> None:
        combine(self.seen, self.mean, self.m2, c, weight, self.x, 0.0)
        self.follow(self.x)

    def follow(self, x: float) -> None:
        self.rises += x > self.previous
        self.falls += x < self.previous
        self.previous = x

    def follow_all(self, xs: Floats) -> None:
        for i in range(len(xs)):
            if xs[i] == xs[i]:
                self.follow(xs[i])

    def add_groups(self, positions: Indices, seen: Floats, mean: Floats, m2: Floats) -> None:
        for i in range(len(positions)):
            if seen[i] > 0.0:
                combine(self.seen, self.mean, self.m2, positions[i], seen[i], mean[i], m2[i])

    def pool(self) -> bool:
        """Find the mean and variance over all classes. False if the feature is constant."""
        total = 0.0
        centre = 0.0
        spread = 0.0
        for c in range(self.context.classes):
            weight = self.seen[c]
            if weight > 0.0:
                gap = self.mean[c] - centre
                step = gap * (weight / (total + weight))
                centre += step
                spread += self.m2[c] + total * gap * step
                total += weight
        self.pooled_mean = centre
        self.pooled_variance = spread / total if total > 0.0 else 0.0
        return self.pooled_variance > 1e-280

    def variances(self) -> Floats:
        """Per class, over n and with no smoothing."""
        seen = head(self.seen, self.context.classes)
        result: Floats = head(self.m2, len(seen)) / np.where(seen > 0.0, seen, 1.0)
        return result

    def grow(self, capacity: int) -> None:
        super().grow(capacity)
        self.mean = padded(self.mean, capacity)
        self.m2 = padded(self.m2, capacity)

    def rescale(self, factor: float) -> None:
        super().rescale(factor)
        scale(self.m2, factor)

    def state(self) -> State:
        classes = self.context.classes
        return super().state() | {
            "mean": head(self.mean, classes),
            "m2": head(self.m2, classes),
            "rises": int(self.rises),
            "falls": int(self.falls),
            "previous": float(self.previous),
        }

    def absorb(self, state: State, positions: Indices, factor: float) -> None:
        seen, mean, m2 = [stored(state, key, len(positions)) for key in ("seen", "mean", "m2")]
        self.add_groups(positions, factor * seen, mean, factor * m2)
        self.rises += int(state["rises"])
        self.falls += int(state["falls"])
        self.previous = float(state["previous"])

    def note(self) -> str | None:
        if self.rises >= 100 and self.falls * 20 <= self.rises:
            return "almost only rises, like a counter or a timestamp; consider ignoring it"
        return None


def ranges(edges: Floats) -> list[str]:
    """Names for the intervals between edges, with enough digits to tell them apart."""
    for digits in range(4, 18):
        names = [f"{edge:.{digits}g}" for edge in edges]
        if len(set(names)) == len(set(edges)):
            break
    return [f"{names[i]} to {names[i + 1]}" for i in range(len(names) - 1)]
