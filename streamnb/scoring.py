"""Scorekeeping for test-then-train: each prediction is judged as it stood before its label."""

import math
from collections.abc import Hashable
from typing import Any

# One sure mistake, or a class never seen before, must not make the log-loss infinite.
_LEAST_PROBABILITY = 1e-15


class _ClassScore:
    def __init__(self) -> None:
        self.revealed = 0
        self.actual = 0
        self.predicted = 0
        self.hits = 0


class Scorecard:
    """Accuracy and log-loss, beside the baselines that answer the majority or the previous label.

    Call `judge` with each prediction, and `reveal` when its label is learned: the baselines know
    only what the model knows. A prediction of None, from before any learning, is not judged.

    >>> card = Scorecard()
    >>> card.reveal("a")
    >>> card.judge("b", "b", {"a": 0.5, "b": 0.5})
    >>> card.summary()["accuracy"], card.summary()["baselines"]
    (1.0, {'majority': 0.0, 'previous_label': 0.0})
    """

    def __init__(self) -> None:
        self.judged = 0
        self._loss = 0.0
        self._hits = 0
        self._majority_hits = 0
        self._previous_hits = 0
        self._classes: dict[Hashable, _ClassScore] = {}
        self._majority = self._previous = _ClassScore()

    def judge(self, label: Hashable, prediction: Hashable, probabilities: dict[Any, float]) -> None:
        if prediction is None:
            return
        actual = self._score_of(label)
        predicted = self._score_of(prediction)
        actual.actual += 1
        predicted.predicted += 1
        actual.hits += actual is predicted
        self._hits += actual is predicted
        self._majority_hits += actual is self._majority
        self._previous_hits += actual is self._previous
        probability = probabilities.get(label, 0.0)
        self._loss -= math.log(max(probability, _LEAST_PROBABILITY))
        self.judged += 1

    def reveal(self, label: Hashable) -> None:
        score = self._previous = self._score_of(label)
        score.revealed += 1
        if score.revealed > self._majority.revealed:
            self._majority = score

    def summary(self) -> dict[str, Any]:
        """The figures so far, ready for JSON. One that has nothing to go on is None."""
        scores = self._classes
        return {
            "judged": self.judged,
            "accuracy": _ratio(self._hits, self.judged),
            "log_loss": _ratio(self._loss, self.judged),
            "baselines": {
                "majority": _ratio(self._majority_hits, self.judged),
                "previous_label": _ratio(self._previous_hits, self.judged),
            },
            "per_class": {
                label: _class_summary(scores[label]) for label in sorted(scores, key=str)
            },
        }

    def _score_of(self, label: Hashable) -> _ClassScore:
        score = self._classes.get(label)
        if score is None:
            score = self._classes[label] = _ClassScore()
        return score


def _class_summary(score: _ClassScore) -> dict[str, float | None]:
    return {
        "judged": score.actual,
        "precision": _ratio(score.hits, score.predicted),
        "recall": _ratio(score.hits, score.actual),
    }


def _ratio(part: float, whole: int) -> float | None:
    return part / whole if whole else None
