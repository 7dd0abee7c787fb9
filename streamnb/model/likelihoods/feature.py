"""What every likelihood provides."""

import math
from collections.abc import Hashable
from typing import Any

import numpy as np

from streamnb.model import logs
from streamnb.model.arrays import Floats, Indices, State, head, padded, scale, stored
from streamnb.model.context import Context


class Feature:
    """One feature's sums for every class, and the likelihood that follows from them.

    A record is handled in two steps, so that a bad value leaves no trace: `read` checks a value
    and holds it, and then `learn` or `score`, which cannot fail, act on what is held.
    """

    kind = ""

    def __init__(self, name: Hashable, context: Context) -> None:
        self.name = name
        self.context = context
        self.value: Any = None
        # Where the adaptive engine keeps its weights for this feature.
        self.tracks: Any = None
        self.column = 0
        # Whether a record's value for it joins the reader's runs.
        self.joins_runs = False
        # Per class: the last score. The next feature to be scored writes over it.
        self.term = context.term
        # So many classes are known to have had this feature.
        self.without_gaps = 0
        self.allocate()

    def allocate(self) -> None:
        # Per class: the weight of the records that had this feature.
        self.seen: Floats = np.zeros(self.context.capacity)

    def read(self, value: Any, learning: bool) -> bool:
        """Hold a value. False if it is missing; ValueError if it is not of this kind."""
        raise NotImplementedError

    def frozen_value(self) -> Any:
        """The held value in a form that can be hashed, and that its caller cannot change."""
        return self.value if isinstance(self.value, (float, str, int)) else self.freeze()

    def freeze(self) -> Any:
        return repr(self.value)

    def learn(self, c: int, weight: float) -> None:
        """Add the held value to the class at position `c`."""
        raise NotImplementedError

    def score(self) -> bool:
        """Set `term` to log P(held value | class). False if the value says nothing."""
        raise NotImplementedError

    def weigh(self) -> bool:
        """`score`, with a fair term for each class that has never had this feature."""
        if not self.score():
            return False
        return not self.has_gaps() or self.fill_gaps()

    def clear_term(self) -> None:
        for c in range(self.context.classes):
            self.term[c] = 0.0

    def has_gaps(self) -> bool:
        while self.without_gaps < self.context.classes:
            if self.seen[self.without_gaps] <= 0.0:
                return True
            self.without_gaps += 1
        return False

    def fill_gaps(self) -> bool:
        # The mixture of the other classes leaves such a class's probability where it was.
        total = 0.0
        top = -1e308
        for c in range(self.context.classes):
            if self.seen[c] > 0.0:
                total += self.seen[c]
                top = max(top, self.term[c])
        if total <= 0.0:
            return False
        mixture = 0.0
        for c in range(self.context.classes):
            if self.seen[c] > 0.0:
                mixture += self.seen[c] * math.exp(self.term[c] - top)
        fair = top + logs.ratio(mixture, total)
        for c in range(self.context.classes):
            if self.seen[c] <= 0.0:
                self.term[c] = fair
        return True

    def grow(self, capacity: int) -> None:
        """Make room for more classes."""
        self.seen = padded(self.seen, capacity)
        self.term = self.context.term

    def rescale(self, factor: float) -> None:
        """Multiply the weight of everything learned."""
        scale(self.seen, factor)
        self.without_gaps = 0

    def state(self) -> State:
        """A copy of the sums, as JSON values and arrays."""
        return {"seen": head(self.seen, self.context.classes)}

    def absorb(self, state: State, positions: Indices, factor: float) -> None:
        """Add a `state`, weighted by `factor`, whose classes stand at `positions` here."""
        np.asarray(self.seen)[positions] += factor * stored(state, "seen", len(positions))

    def conform(self, whole: Any) -> None:
        """In a shard: drop whatever the same feature of the whole model has given up."""

    def distribution(self) -> tuple[list[Any], Floats]:
        """Values or ranges, and their weights as a table with a column for each class."""
        raise NotImplementedError

    def note(self) -> str | None:
        """What a user should know about this feature, if anything."""
        return None
