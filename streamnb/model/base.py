"""The methods that every streamnb model has."""

from collections.abc import Hashable, Iterable, Mapping
from typing import Any, TypedDict

import numpy as np
from river.base import Classifier

from streamnb.model import batches, report, tables, targets
from streamnb.model.arrays import Floats, Indices, head
from streamnb.model.mergeable import Mergeable, sorted_positions

Record = Mapping[Any, Any]


class Explanation(TypedDict):
    """One class's score, split up: the prior plus all the features' shares."""

    prior: float
    features: dict[Hashable, float]


class Model(Mergeable, Classifier):
    """A Naive Bayes model whose sums merge exactly. Every method is safe to call from any thread.

    Parameters
    ----------
    features
        A kind for each named feature, or one kind for all. The rest are inferred.
    alpha
        Pseudo-counts added to every category, token and bin.
    var_prior
        Pseudo-records of the feature's pooled variance that each class starts with.
    half_life
        The records (or, if `t` is given in learning, the time) over which a weight halves.
    priors
        "uniform", or fixed probabilities for some classes. By default they are learned.
    costs
        What missing each class costs, relative to 1. Changes predictions, not probabilities.
    threshold
        One class, and the probability from which it is the prediction.
    """

    # Explanations

    def joint_log_likelihood(self, x: Record) -> dict[Any, float]:
        """log P(class) + log P(x | class), of which the probabilities are the softmax."""
        with self._lock:
            return self._engine.joint_log_likelihood(x)

    def explain_one(self, x: Record) -> dict[Any, Explanation]:
        """Each class's joint log-likelihood, split into the prior and each feature's share."""
        with self._lock:
            priors, shares = self._engine.explain(x)
            return {
                label: {
                    "prior": float(priors[c]),
                    "features": {name: float(share[c]) for name, share in shares.items()},
                }
                for c, label in enumerate(self._engine.context.labels)
            }

    def reasons_one(self, x: Record, label: Any, top: int = 3) -> list[tuple[Hashable, float]]:
        """The features that most favour a class over its closest rival, with their log-odds."""
        with self._lock:
            _, shares = self._engine.explain(x)
            context = self._engine.context
            if label not in context.positions or context.classes < 2:
                return []
            c = context.positions[label]
            scores = head(self._engine.scores, context.classes)
        scores[c] = -np.inf
        rival = scores.argmax()
        odds = [(name, float(share[c] - share[rival])) for name, share in shares.items()]
        return sorted(odds, key=lambda reason: -reason[1])[:top]

    # Batches

    def learn_many(self, X: Any, y: Any, w: Any = None) -> None:
        """Learn an array, frame or sparse matrix. A ValueError leaves the model as it was."""
        table = tables.Table(X)
        labels, codes = targets.encode_labels(y, table.size)
        weights = targets.check_weights(w, table.size)
        with self._lock:
            batches.fit_table(self._engine.sums, table, learning=True)
            self._learn_table(table, labels, codes, weights)

    def predict_proba_many(self, X: Any) -> Any:
        """A column for each of `classes`: an array, or for a frame a frame of the same library."""
        table = tables.Table(X)
        with self._lock:
            batches.fit_table(self._engine.sums, table, learning=False)
            labels = self._engine.context.labels
            order = sorted_positions(labels)
            matrix = self._score_table(table) if labels else np.zeros((table.size, 0))
        if order != list(range(len(order))):
            matrix = matrix.T[order].T
        return table.probabilities(matrix, [labels[c] for c in order])

    def predict_many(self, X: Any) -> Any:
        """The predicted classes: an array, or for a frame a series of the same library."""
        table = tables.Table(X)
        with self._lock:
            batches.fit_table(self._engine.sums, table, learning=False)
            if not self._engine.context.classes:
                return table.labels([None], np.zeros(table.size, dtype=np.int64))
            chosen = self._engine.decision.choose_many(self._score_table(table))
            return table.labels(self._engine.context.labels, chosen)

    def rehearse(self, records: Iterable[tuple[Record, Any]]) -> None:
        """Train the adaptive weights, and not the sums, on learned records in another order.

        After a sorted file, a shuffled sample makes the weights fit all of it and not only its end.
        """
        sample = list(records)
        with self._lock:
            self._engine.rehearse(sample)

    def _learn_table(
        self, table: tables.Table, labels: list[Any], codes: Indices, weights: Floats
    ) -> None:
        raise NotImplementedError

    def _score_table(self, table: tables.Table) -> Floats:
        raise NotImplementedError

    # What has been learned

    @property
    def kinds(self) -> dict[Any, str]:
        """The kind of each feature learned so far."""
        with self._lock:
            return {name: feature.kind for name, feature in self._engine.sums.features.items()}

    @property
    def records(self) -> int:
        return sum(self.class_counts.values())

    @property
    def drifts(self) -> int:
        """How often the error has been seen to rise. Only the adaptive model watches it."""
        with self._lock:
            return self._engine.drifts()

    def notes(self) -> list[str]:
        """Findings worth a user's attention, such as a feature that looks like an id."""
        with self._lock:
            return report.notes(self._engine.sums, self._engine.decision)

    def describe(self) -> dict[str, Any]:
        """The model as JSON-ready tables, its most informative feature first."""
        copy = self.settled()
        return {
            "model": self.name,
            "records": copy.records,
            "classes": {str(label): count for label, count in copy.class_counts.items()},
            "features": report.describe_features(copy._engine.sums),
            "notes": copy.notes(),
        }

    # What River expects

    @property
    def _multiclass(self) -> bool:
        return True

    @property
    def _raw_memory_usage(self) -> int:
        return len(self.to_bytes())


def merge_models(models: Iterable[Model]) -> Model:
    """Merge shards, with the first one's settings.

    Unlike `Model.merge`, this settles a feature that they read as different kinds: the kind with
    the most records wins, and `notes` says so.
    """
    shards = list(models)
    if not shards:
        raise ValueError("there are no models to merge")
    return shards[0]._combined(shards, strict=False)
