"""Strings of no declared kind, which may turn out to be categories, free text or ids."""

from collections.abc import Hashable
from typing import Any

import numpy as np

from streamnb.model import tokens, values
from streamnb.model.arrays import Floats, Indices, State
from streamnb.model.context import Context
from streamnb.model.likelihoods.categorical import Categorical
from streamnb.model.likelihoods.multinomial import Multinomial

CATEGORIES = 0
TEXT = 1
IDS = 2
PHRASES_THAT_MAKE_TEXT = 256
# So many values with hardly a repeat come from more categories than a model may hold.
UNIQUE_VALUES_THAT_MAKE_IDS = 5_000


class Strings(Categorical):
    """Categories, until there are too many phrases (text) or too many values (ids, dropped).

    Word counts follow exactly from the counts of whole phrases. So the change to text loses
    nothing, comes out the same in any order, and can happen in a merge. Before it, a phrase never
    seen is already judged by its words.
    """

    def __init__(self, name: Hashable, context: Context) -> None:
        super().__init__(name, context)
        self.role = CATEGORIES
        self.phrases = 0
        self.records = 0
        self.counting_words = False
        self.words = Multinomial(name, context)

    @property
    def kind(self) -> str:  # type: ignore[override]
        return ("categorical", "multinomial", "ignore")[self.role]

    def read(self, value: Any, learning: bool) -> bool:
        return self.role != IDS and Categorical.read(self, value, learning)

    def key(self) -> str:
        key = values.shorten(self.text)
        return self.text if key is not self.text and tokens.is_wordy(self.text) else key

    def learn(self, c: int, weight: float) -> None:
        self.records += 1
        if self.counting_words and self.words.read(self.text, True):
            self.words.learn(c, weight)
        if self.role == TEXT:
            self.seen[c] += weight
        else:
            known = len(self.rows)
            Categorical.learn(self, c, weight)
            if len(self.rows) > known:
                self.phrases += tokens.is_wordy(self.text)
                self.review()

    def score(self) -> bool:
        if self.role == CATEGORIES:
            if Categorical.score(self):
                return True
            if not self.mostly_phrases():
                return False
            self.count_words()
        if not (self.words.read(self.text, False) and self.words.weigh()):
            return False
        for c in range(self.context.classes):
            self.term[c] = self.words.term[c]
        return True

    def review(self) -> None:
        if self.phrases >= PHRASES_THAT_MAKE_TEXT:
            self.become(TEXT)
        elif self.mostly_unique(UNIQUE_VALUES_THAT_MAKE_IDS):
            self.become(IDS)
        elif self.role == CATEGORIES and self.counting_words and not self.mostly_phrases():
            self.forget_words()

    def mostly_phrases(self) -> bool:
        return 2 * self.phrases >= max(len(self.rows), 1)

    def mostly_unique(self, at_least: int) -> bool:
        return len(self.rows) >= at_least and len(self.rows) >= 0.99 * self.records

    def prune(self) -> None:
        self.become(IDS)

    def become(self, role: int) -> None:
        if role == TEXT:
            self.count_words()
        else:
            self.forget_words()
        self.role = role
        self.phrases = 0
        self.clear()

    def conform(self, whole: Any) -> None:
        if whole.kind == "ignore" and self.role != IDS:
            self.become(IDS)

    def forget_words(self) -> None:
        self.counting_words = False
        self.words = Multinomial(self.name, self.context)

    def count_words(self) -> None:
        if not self.counting_words:
            self.counting_words = True
            self.add_words(list(self.rows), self.table(), np.arange(self.context.classes))

    def add_words(self, texts: list[str], counts: Floats, positions: Indices) -> None:
        for row, column in zip(*np.nonzero(counts), strict=True):
            if self.words.read(texts[row], True):
                self.words.learn(positions[column], counts[row, column])

    def grow(self, capacity: int) -> None:
        self.words.grow(capacity)
        super().grow(capacity)

    def rescale(self, factor: float) -> None:
        super().rescale(factor)
        self.words.rescale(factor)

    def state(self) -> State:
        words = self.words.state() if self.role == TEXT else None
        return super().state() | {"role": self.role, "records": self.records, "words": words}

    def absorb(self, state: State, positions: Indices, factor: float) -> None:
        role = max(self.role, (CATEGORIES, TEXT, IDS).index(state["role"]))
        if role != self.role:
            self.become(role)
        if role == CATEGORIES:
            self.forget_words()
            self.phrases += sum([tokens.is_wordy(k) for k in state["keys"] if k not in self.rows])
        else:
            if role == TEXT and state["words"] is not None:
                self.words.absorb(state["words"], positions, factor)
            elif role == TEXT:
                self.add_words(state["keys"], factor * state["counts"], positions)
            state = state | {"keys": [], "counts": np.zeros((0, len(positions)))}
        self.records += int(state["records"])
        super().absorb(state, positions, factor)
        self.review()

    def distribution(self) -> tuple[list[Any], Floats]:
        return self.words.distribution() if self.role == TEXT else super().distribution()

    def note(self) -> str | None:
        if self.role == IDS:
            return "has too many distinct values, like an id or a timestamp, and is ignored"
        if self.role == TEXT:
            return self.words.note() or "holds free text, and is read as words"
        if self.mostly_unique(100) and not self.mostly_phrases():
            return "hardly ever repeats, like an id or a timestamp; consider ignoring it"
        return None
