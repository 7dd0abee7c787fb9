"""One of a growing set of categories."""

from collections.abc import Collection, Hashable
from typing import Any

import numpy as np

from streamnb.model import limits, logs, values
from streamnb.model.context import Context
from streamnb.model.likelihoods.counted import Counted
from streamnb.model.likelihoods.feature import Feature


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
    if isinstance(value, (float, np.floating)):
        return str(int(value) if value.is_integer() else float(value))
    if isinstance(value, Collection):
        raise values.refusal(name, value, "one category")
    return str(value)


def number_in(text: str) -> float | None:
    try:
        number = float({"true": "1", "false": "0"}.get(text, text))
    except ValueError:
        return None
    return number if abs(number) <= limits.MAX_MAGNITUDE else None


def respelled(text: str) -> str:
    """Files spell as `True` and `1.0` what JSON gives as true and 1."""
    if text in ("True", "TRUE", "False", "FALSE"):
        return text.lower()
    if text.endswith(".0") and text.removesuffix(".0").removeprefix("-").isdigit():
        return text.removesuffix(".0")
    return text


class Categorical(Counted):
    """P = (count + alpha) / (n + alpha * categories). A category never seen says nothing."""

    kind = "categorical"

    def __init__(self, name: Hashable, context: Context) -> None:
        super().__init__(name, context)
        self.text = ""
        self.learned_row = 0

    def read(self, value: Any, learning: bool) -> bool:
        self.text = value if type(value) is str else category_of(self.name, value)
        size = len(self.text)
        if size > 2 and (self.text[0] in "TF" or self.text[size - 1] == "0"):
            self.text = respelled(self.text)
        return size > 0

    def key(self) -> str:
        return values.shorten(self.text)

    def learn(self, c: int, weight: float) -> None:
        self.learned_row = self.row_for(self.key())
        self.counts[self.learned_row, c] += weight
        self.seen[c] += weight
        self.keep_within_limit()

    def as_numbers(self, numbers: Feature) -> None:
        """Teach a numeric feature every category that is a number."""
        for text, row in self.rows.items():
            number = number_in(text)
            if number is not None and numbers.read(number, True):
                for c in range(self.context.classes):
                    if self.counts[row, c] > 0.0:
                        numbers.learn(c, self.counts[row, c])

    def score(self) -> bool:
        row = self.find(self.key())
        if row < 0:
            return False
        prior = self.context.alpha * self.context.unit
        priors = prior * len(self.rows)
        for c in range(self.context.classes):
            self.term[c] = logs.ratio(self.counts[row, c] + prior, self.seen[c] + priors)
        return True
