"""The adaptive classifier."""

from typing import Any

import numpy as np

from streamnb.model import batches
from streamnb.model.adaptive.engine import AdaptiveEngine
from streamnb.model.arrays import Floats, Indices
from streamnb.model.base import Model
from streamnb.model.likelihoods.binned import CoarseBinned
from streamnb.model.tables import Table


class AdaptiveNaiveBayes(Model):
    """Naive Bayes whose evidence is clipped and weighted, by weights learned from its own errors.

    Its probabilities are calibrated, repeated features count once, outliers do no harm, and it
    follows drift as closely as its labels allow. See `Model` for parameters.

    >>> from river import datasets, evaluate, metrics
    >>> evaluate.progressive_val_score(
    ...     datasets.ImageSegments(), AdaptiveNaiveBayes(), metrics.Accuracy()
    ... ).get() > 0.9
    True
    """

    name = "adaptive"
    _numbers = CoarseBinned
    _engine_type = AdaptiveEngine

    def _learn_table(
        self, table: Table, labels: list[Any], codes: Indices, weights: Floats
    ) -> None:
        # A trial run on the sums alone refuses a bad table before any weight has moved.
        batches.prepare(self._engine.sums, table, labels, codes, weights)
        rows = batches.records(self._engine.sums, table)
        for x, code, weight in zip(rows, codes.tolist(), weights.tolist(), strict=True):
            if weight > 0.0:
                self._engine.learn(x, labels[code], weight, None, None)

    def _score_table(self, table: Table) -> Floats:
        scores = self._engine.score_rows(batches.records(self._engine.sums, table), table.size)
        batches.softmax_columns(scores, scores)
        return np.transpose(scores)
