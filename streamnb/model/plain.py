"""The textbook classifier."""

from typing import Any

from streamnb.model import batches
from streamnb.model.arrays import Floats, Indices
from streamnb.model.base import Model
from streamnb.model.engine import Engine
from streamnb.model.likelihoods.gaussian import Gaussian
from streamnb.model.tables import Table


class NaiveBayes(Model):
    """Online Naive Bayes over numbers, categories, flags and text. See `Model` for parameters.

    >>> model = NaiveBayes()
    >>> model.learn_one({"amount": 12.0, "country": "FR"}, "ok")
    >>> model.learn_one({"amount": 15.5, "country": "FR"}, "ok")
    >>> model.learn_one({"amount": 980.0, "country": "XX"}, "fraud")
    >>> model.predict_one({"amount": 700.0, "country": "XX"})
    'fraud'
    """

    name = "plain"
    _numbers = Gaussian
    _engine_type = Engine

    def _learn_table(
        self, table: Table, labels: list[Any], codes: Indices, weights: Floats
    ) -> None:
        commit = batches.prepare(self._engine.sums, table, labels, codes, weights)
        commit()

    def _score_table(self, table: Table) -> Floats:
        return batches.probabilities(self._engine, table)
