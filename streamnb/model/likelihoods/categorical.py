"""One of a growing set of categories."""

from collections.abc import Collection, Hashable
from typing import Any

import numpy as np

from streamnb.model import logs, values
from streamnb.model.context import Context
from streamnb.model.likelihoods.counted import Counted


def category_of(name: Hashable, value: Any) -> str:
    """Categories are text, so 1, 1.0 and "1" are one. A missing value gives empty text."""
    if type(value) is int:
        return str(value)
    if values.is_missing(value):
        return ""
    if isinstance(value, str):
        return str.__str__(value)
    if isinstance(value, (bool, np.bool_)):
        return "true" if value else "false"
    if isinstance(value, (float, np.floating)) and value.is_integer():
        return str(int(value))
    if isinstance(value, Collection):
        raise values.refusal(name, value, "one category")
    return str(value)


class Categorical(Counted):
    """P = (count + alpha) / (n + alpha * categories). A category never seen says nothing."""

    kind = "categorical"

    def __init__(self, name: Hashable, context: Context) -> None:
        super().__init__(name, context)
        self.text = ""
        self.learned_row = 0

    def read(self, value: Any, learning: bool) -> bool:
        self.text = value if type(value) is str else category_of(self.name, value)
        return len(self.text) > 0

    def key(self) -> str:
        return values.shorten(self.text)

    def learn(self, c: int, weight: float) -> None:
        self.learned_row = self.row_for(self.key())
        self.counts[self.learned_row, c] += weight
        self.seen[c] += weight
        self.keep_within_limit()

    def score(self) -> bool:
        row = self.find(self.key())
        if row < 0:
            return False
        prior = self.context.alpha * self.context.unit
        priors = prior * len(self.rows)
        for c in range(self.context.classes):
            self.term[c] = logs.ratio(self.counts[row, c] + prior, self.seen[c] + priors)
        return True
