"""Which likelihood suits a feature."""

from typing import NamedTuple

import numpy as np

from streamnb.diagnosis.sample import Codes, Column, Floats, halves
from streamnb.model import NaiveBayes

_ROWS_TRIED = 4_000
_FEWEST_ROWS = 40
_FEW_VALUES = 20


class Suggestion(NamedTuple):
    kind: str
    reason: str


def suggest_kind(column: Column, classes: Codes) -> Suggestion:
    values = column.values
    if isinstance(values[0], list | dict):
        return Suggestion("multinomial", "lists of tokens")
    if isinstance(values[0], bool):
        return Suggestion("bernoulli", "true or false")
    if column.numbers is not None:
        return _for_numbers(column, column.numbers, classes)
    phrases = sum(len(str(value).split(maxsplit=2)) > 2 for value in values)
    if 2 * phrases > len(values) and 2 * column.distinct > len(values):
        return Suggestion("multinomial", "free text")
    if len(values) >= _FEWEST_ROWS and column.distinct > 0.9 * len(values):
        return Suggestion("ignore", "hardly ever repeats, like an id or a timestamp")
    return Suggestion("categorical", f"{column.distinct:,} distinct values")


def _for_numbers(column: Column, numbers: Floats, classes: Codes) -> Suggestion:
    """A simple shape, unless a freer one predicts held-out rows clearly better."""
    rows = np.flatnonzero(~np.isnan(numbers))
    present = numbers[rows]
    if set(np.unique(present)) == {0, 1}:
        return Suggestion("bernoulli", "0 or 1")
    simple = Suggestion("gaussian", "no other shape predicts clearly better")
    if len(rows) < _FEWEST_ROWS:
        return Suggestion("gaussian", "numbers, too few to compare shapes")
    if (np.diff(present) >= 0).mean() > 0.99 and 2 * column.distinct > len(rows):
        return Suggestion("ignore", "only rises, like a counter or a timestamp")
    is_whole = bool((present == present.round()).all())
    if is_whole and present.min() >= 0 and 0.7 < _dispersion(present, classes[rows]) < 1.4:
        simple = Suggestion("poisson", "counts whose variance is near their mean")
    freer = ["kernel", "binned"]
    if is_whole and column.distinct <= _FEW_VALUES:
        freer = ["categorical"]
    learned, tested = (half[: _ROWS_TRIED // 2] for half in halves(rows))
    losses = {k: _losses(k, numbers, classes, learned, tested) for k in [simple.kind, *freer]}
    best = min(freer, key=lambda kind: losses[kind].mean())
    gains = losses[simple.kind] - losses[best]
    if gains.mean() > max(3 * gains.std() / np.sqrt(len(gains)), 0.01 * losses[best].mean()):
        before, after = losses[simple.kind].mean(), losses[best].mean()
        return Suggestion(
            best, f"log-loss {after:.3f} alone, against {before:.3f} as {simple.kind}"
        )
    return simple


def _dispersion(counts: Floats, classes: Codes) -> float:
    """The variance within classes over the mean, which is 1 for Poisson counts."""
    means = np.bincount(classes, counts) / np.maximum(np.bincount(classes), 1)
    return float(((counts - means[classes]) ** 2).mean() / max(counts.mean(), 1e-9))


def _losses(kind: str, numbers: Floats, classes: Codes, learned: Codes, tested: Codes) -> Floats:
    model = NaiveBayes(features=kind)
    model.learn_many(numbers[learned, None], classes[learned])
    probabilities = model.predict_proba_many(numbers[tested, None])
    of_truth = (probabilities * (classes[tested, None] == model.classes)).sum(axis=1)
    return np.asarray(-np.log(np.maximum(of_truth, 1e-6)))
