"""What the model knew when it predicted, kept until the label comes."""

import numpy as np

from streamnb.model.arrays import Floats

# 4 MiB: about 17,000 predictions on 10 features and 2 classes.
RING_SIZE = 2**19
# Before its numbers, a run holds its rows, its classes, and the labels that had come by then.
FRONT = 3


class Pending:
    """Runs of numbers by key, in a ring where the newest overwrite the oldest.

    A key that comes twice is of no use from then on: nothing tells which prediction a label
    answers, and taking the newest would make late labels look prompt.
    """

    def __init__(self) -> None:
        self.ring: Floats = np.zeros(0)
        self.head = 0
        self.labels = 0.0
        # How many other labels came before that of the run last taken.
        self.delay = 0.0
        # Where each key's run starts, for this lap of the ring and the one before; -1 once spent.
        self.this_lap: dict[int, int] = {}
        self.last_lap: dict[int, int] = {}

    def put(self, key: int, numbers: Floats, rows: int, classes: int) -> None:
        size = FRONT + rows * classes
        if key in self.this_lap or key in self.last_lap:
            self.this_lap[key] = -1
        elif size <= RING_SIZE:
            if len(self.ring) == 0:
                self.ring = np.zeros(RING_SIZE)
            if self.head + size > RING_SIZE:
                self.head = 0
                self.last_lap = self.this_lap
                self.this_lap = {}
            self.this_lap[key] = self.head
            self.ring[self.head] = rows
            self.ring[self.head + 1] = classes
            self.ring[self.head + 2] = self.labels
            for i in range(size - FRONT):
                self.ring[self.head + FRONT + i] = numbers[i]
            self.head += size

    def take(self, key: int, numbers: Floats, rows: int) -> int:
        """Copy out the key's run, if it has that many rows. Gives its classes, or 0."""
        lap = self.this_lap if key in self.this_lap else self.last_lap
        start = lap.get(key, -1)
        if start < (0 if lap is self.this_lap else self.head):
            return 0
        lap[key] = -1
        if self.ring[start] != rows:
            return 0
        classes = int(self.ring[start + 1])
        self.delay = self.labels - self.ring[start + 2]
        for i in range(rows * classes):
            numbers[i] = self.ring[start + FRONT + i]
        return classes

    def is_empty(self) -> bool:
        return not self.this_lap and not self.last_lap
