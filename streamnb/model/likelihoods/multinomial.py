"""Token counts drawn from one distribution per class."""

from collections.abc import Hashable
from typing import Any

import numpy as np

from streamnb.model import logs
from streamnb.model.arrays import Floats, Indices, State, head, padded, scale, stored
from streamnb.model.context import Context
from streamnb.model.likelihoods.bag import Bag


class Multinomial(Bag):
    """P(token) = (count + alpha) / (all counts + alpha * vocabulary). New words say nothing."""

    kind = "multinomial"

    def __init__(self, name: Hashable, context: Context) -> None:
        super().__init__(name, context)
        self.totals: Floats = np.zeros(context.capacity)

    def read(self, value: Any, learning: bool) -> bool:
        return Bag.read(self, value, learning) and len(self.tokens) > 0

    def learn(self, c: int, weight: float) -> None:
        for i in range(len(self.tokens)):
            row = self.row_for(self.tokens[i])
            amount = weight * self.amount(i)
            self.counts[row, c] += amount
            self.totals[c] += amount
        self.seen[c] += weight
        self.keep_within_limit()

    def score(self) -> bool:
        self.clear_term()
        known = False
        for i in range(len(self.tokens)):
            row = self.find(self.tokens[i])
            amount = self.amount(i)
            if row >= 0 and amount > 0.0:
                known = True
                self.add_token(row, amount)
        return known

    def add_token(self, row: int, amount: float) -> None:
        prior = self.context.alpha * self.context.unit
        priors = prior * len(self.rows)
        for c in range(self.context.classes):
            share = logs.ratio(self.counts[row, c] + prior, self.totals[c] + priors)
            self.term[c] += amount * share

    def token_scores(self, tokens: list[Any]) -> Floats:
        """What one of each token adds to each class, so that a matrix of counts is one product."""
        table = np.zeros((len(tokens), self.context.classes))
        for i in range(len(tokens)):
            row = self.find(self.token_of(tokens[i]))
            if row >= 0:
                self.clear_term()
                self.add_token(row, 1.0)
                for c in range(self.context.classes):
                    table[i, c] = self.term[c]
        return np.asarray(table)

    def grow(self, capacity: int) -> None:
        super().grow(capacity)
        self.totals = padded(self.totals, capacity)

    def rescale(self, factor: float) -> None:
        super().rescale(factor)
        scale(self.totals, factor)

    def state(self) -> State:
        return super().state() | {"totals": head(self.totals, self.context.classes)}

    def absorb(self, state: State, positions: Indices, factor: float) -> None:
        super().absorb(state, positions, factor)
        np.asarray(self.totals)[positions] += factor * stored(state, "totals", len(positions))
