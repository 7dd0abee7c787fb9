"""A sparse histogram with a column for each class, whose buckets widen as it fills."""

import numpy as np

from streamnb.model import limits
from streamnb.model.arrays import Floats, Indices, State, head, padded, scale, stored

MOST_BUCKETS = limits.HISTOGRAM_BUCKETS


class Histogram:
    """A bucket's key is the leading bits of its numbers, so buckets grow with magnitude.

    Every distinct number starts in a bucket of its own. When there are too many, keys lose their
    last bit, which joins neighbours. The result is the finest resolution at which the values fit,
    whatever their order; no range is needed, and an outlier takes one bucket.
    """

    def __init__(self, classes: int) -> None:
        self.dropped_bits = 0
        self.size = 0
        self.keys: Indices = np.zeros(8, dtype=np.int64)
        self.centres: Floats = np.zeros(8)
        self.totals: Floats = np.zeros(8)
        self.counts: Floats = np.zeros((8, classes))
        cell = np.zeros(1)
        self.as_float: Floats = cell
        self.as_bits: Indices = cell.view(np.int64)
        # What `surround` found: the buckets first..last, and their weight.
        self.first = 0
        self.last = 0
        self.mass = 0.0
        # What `moments` found.
        self.mean = 0.0
        self.m2 = 0.0

    def key_of(self, x: float) -> int:
        self.as_float[0] = abs(x)
        key: int = self.as_bits[0] >> self.dropped_bits
        return key if x >= 0.0 else ~key

    def centre_of(self, key: int) -> float:
        bits = (key if key >= 0 else ~key) << self.dropped_bits
        # The bucket at zero holds exact zeros and little else.
        width = 1 if bits else 0
        self.as_bits[0] = bits + ((width << self.dropped_bits) >> 1)
        return float(self.as_float[0] if key >= 0 else -self.as_float[0])

    def find(self, key: int) -> int:
        """The place of the first bucket whose key is not below this one."""
        place = 0
        span = self.size
        while span > 1:
            half = span >> 1
            place += half * (self.keys[place + half - 1] < key)
            span -= half
        return place + (span == 1 and self.keys[place] < key)

    def add(self, x: float, c: int, weight: float) -> None:
        key = self.key_of(x)
        place = self.find(key)
        if place == self.size or self.keys[place] != key:
            self.insert(place, key)
        self.counts[place, c] += weight
        self.totals[place] += weight
        if self.size > MOST_BUCKETS:
            state = self.state(self.counts.shape[1])
            self.refill(state["keys"], state["counts"], self.dropped_bits)

    def insert(self, place: int, key: int) -> None:
        if self.size == len(self.keys):
            self.reserve(min(2 * self.size, MOST_BUCKETS + 1))
        for i in range(self.size, place, -1):
            self.keys[i] = self.keys[i - 1]
            self.centres[i] = self.centres[i - 1]
            self.totals[i] = self.totals[i - 1]
            for c in range(self.counts.shape[1]):
                self.counts[i, c] = self.counts[i - 1, c]
        self.keys[place] = key
        self.centres[place] = self.centre_of(key)
        self.totals[place] = 0.0
        for c in range(self.counts.shape[1]):
            self.counts[place, c] = 0.0
        self.size += 1

    def surround(self, x: float, wanted: float) -> float:
        """Take the buckets nearest to x until they hold the wanted weight; give their reach."""
        key = self.key_of(x)
        self.first = self.find(key)
        self.last = self.first - 1
        self.mass = 0.0
        if self.first < self.size and self.keys[self.first] == key:
            self.last = self.first
            self.mass = self.totals[self.first]
        reach = 0.0
        while self.mass < wanted and (self.first > 0 or self.last + 1 < self.size):
            below = x - self.centres[self.first - 1] if self.first > 0 else 1e300
            above = self.centres[self.last + 1] - x if self.last + 1 < self.size else 1e300
            reach = min(below, above)
            # Take both sides on a tie, so that rounding does not pick one.
            if below <= reach * 1.000001:
                self.first -= 1
                self.mass += self.totals[self.first]
            if above <= reach * 1.000001:
                self.last += 1
                self.mass += self.totals[self.last]
        return reach

    def centre_past(self, tail: float, direction: int) -> float:
        """The first bucket past that much weight, going up (1) or down (-1)."""
        place = 0 if direction > 0 else self.size - 1
        for _ in range(self.size - 1):
            tail -= self.totals[place]
            if tail < 0.0:
                break
            place += direction
        return float(self.centres[place]) if self.size else 0.0

    def moments(self, c: int, low: float, high: float) -> float:
        """The weight of a class (-1: all), and its `mean` and `m2` with values held in a range."""
        total = 0.0
        self.mean = 0.0
        self.m2 = 0.0
        for place in range(self.size):
            weight = self.totals[place] if c < 0 else self.counts[place, c]
            total += weight
            self.mean += weight * min(max(self.centres[place], low), high)
        self.mean /= max(total, 1e-300)
        for place in range(self.size):
            weight = self.totals[place] if c < 0 else self.counts[place, c]
            gap = min(max(self.centres[place], low), high) - self.mean
            self.m2 += weight * gap * gap
        return total

    def reserve(self, rows: int) -> None:
        self.keys = padded(self.keys, rows)
        self.centres = padded(self.centres, rows)
        self.totals = padded(self.totals, rows)
        self.counts = padded(self.counts, rows, self.counts.shape[1])

    def refill(self, keys: Indices, counts: Floats, dropped_bits: int) -> None:
        """Replace the contents with these buckets, joined as far as is needed."""
        while len(np.unique(keys)) > MOST_BUCKETS:
            keys = keys >> 1
            dropped_bits += 1
        keys, places = np.unique(keys, return_inverse=True)
        self.dropped_bits = dropped_bits
        self.size = len(keys)
        self.reserve(max(self.size, len(self.keys)))
        joined = np.zeros((len(self.keys), self.counts.shape[1]))
        np.add.at(joined, places, counts)
        self.counts = joined
        self.totals = joined.sum(axis=1)
        for place in range(self.size):
            self.keys[place] = keys[place]
            self.centres[place] = self.centre_of(self.keys[place])

    def grow(self, classes: int) -> None:
        self.counts = padded(self.counts, len(self.keys), classes)

    def rescale(self, factor: float) -> None:
        scale(self.counts, factor)
        scale(self.totals, factor)

    def state(self, classes: int) -> State:
        return {
            "dropped_bits": self.dropped_bits,
            "keys": head(self.keys, self.size),
            "counts": head(self.counts, self.size, classes),
        }

    def absorb(self, state: State, positions: Indices, factor: float) -> None:
        keys = np.asarray(state["keys"], dtype=np.int64)
        their_bits = state["dropped_bits"]
        if their_bits not in range(60):
            raise ValueError("its histogram has no valid resolution")
        bits = max(self.dropped_bits, their_bits)
        counts = head(self.counts, self.size, self.counts.shape[1])
        counts = padded(counts, self.size + len(keys), counts.shape[1])
        counts[self.size :, positions] = factor * stored(state, "counts", len(keys), len(positions))
        ours = head(self.keys, self.size) >> (bits - self.dropped_bits)
        self.refill(np.concatenate([ours, keys >> (bits - their_bits)]), counts, bits)
