"""Keeps the steady weights honest when labels come in long runs of one class.

A partition keyed by label, or a sorted file, would teach them only to name the current class.
While labels are clumped, each class is therefore trained on in proportion to its share: records of
a class that is ahead are passed over, and kept records of one that is behind are scored again.
Kept records stay in memory, and never reach a snapshot.
"""

import math
from typing import Any

import numpy as np

from streamnb.model.arrays import Floats, padded
from streamnb.model.context import Context

# Evidence, in nats, that a label tends to repeat the one before (a CUSUM test): the level that
# means clumped, and the most that is stored up.
CLUMPED = 15.0
MOST_EVIDENCE = 40.0
# How many records a class may be ahead of its share, or be owed.
SLACK = 10.0
KEPT_RECORDS = 4096
KEPT_BYTES = 2**23


class Balance:
    def __init__(self) -> None:
        self.evidence = 0.0
        self.previous = -1
        self.owed: Floats = np.zeros(0)
        self.kept: list[list[Any]] = []
        self.ticks = 0

    def fit_classes(self, classes: int) -> None:
        if len(self.kept) < classes:
            self.kept += [[] for _ in range(classes - len(self.kept))]
            self.owed = padded(self.owed, classes)

    def admit(self, context: Context, c: int, weight: float) -> bool:
        """Note a record of class `c`, not yet in the sums. False if it should be passed over."""
        self.fit_classes(context.classes)
        self.ticks += 1
        total = 1e-300
        for other in range(context.classes):
            total += context.weights[other]
        share = max(context.weights[c] / total, 1e-9)
        repeat = 0.9 / share if c == self.previous else 0.0
        self.evidence = min(max(self.evidence + math.log(repeat + 0.1), 0.0), MOST_EVIDENCE)
        self.previous = c
        if not self.is_clumped():
            return True
        at_hand = 0.0
        for other in range(context.classes):
            if other != c and self.kept[other]:
                at_hand += context.weights[other]
        if at_hand <= 0.5 * (total - context.weights[c]):
            # With little to set against this class, any step would be one-sided.
            return False
        for other in range(context.classes):
            if other == c or self.kept[other]:
                due = context.weights[other] / (at_hand + context.weights[c])
                self.owed[other] = min(self.owed[other] + due, SLACK)
        if self.owed[c] < -SLACK:
            return False
        self.owed[c] -= weight
        return True

    def is_clumped(self) -> bool:
        return self.evidence >= CLUMPED

    def wants(self, c: int) -> bool:
        """Whether to keep this record. Once a class has some, a sample of the rest will do."""
        if len(self.kept[c]) * len(self.kept) < KEPT_RECORDS:
            return self.evidence > 0.5 * CLUMPED or self.ticks % 3 == 0 or len(self.kept) == 1
        return self.ticks % 23 == 0

    def keep(self, c: int, record: dict[Any, Any], weight: float, size: int) -> None:
        room = min(KEPT_RECORDS, KEPT_BYTES // size) // len(self.kept) + 1
        kept = self.kept[c]
        if len(kept) < room:
            kept.append((record, weight))
        elif size * len(self.kept) <= KEPT_BYTES:
            del kept[room:]
            kept[self.draw(room)] = (record, weight)

    def most_owed(self) -> int:
        """The class to score a kept record of, or -1."""
        best = -1
        if self.is_clumped():
            most = 1.0
            for c in range(len(self.kept)):
                if self.owed[c] > most and self.kept[c]:
                    best = c
                    most = self.owed[c]
        return best

    def replay(self, c: int) -> tuple[dict[Any, Any], float]:
        entry: tuple[dict[Any, Any], float] = self.kept[c][self.draw(len(self.kept[c]))]
        self.owed[c] -= entry[1]
        return entry

    def draw(self, size: int) -> int:
        return int(size * spread(self.ticks))


def spread(count: float) -> float:
    """From 0 to 1: evenly spread, the same in every run, and out of step with any cycle."""
    place = count * 0.6180339887498949
    return place - math.floor(place)
