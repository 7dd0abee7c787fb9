"""Pairs of features that tell of each other even when the class is known.

The measure is conditional mutual information, I(A; B | class), which treats numbers and categories
alike once numbers are binned, and finds curved relations that a correlation misses.
"""

from itertools import combinations
from typing import Any

import numpy as np

from streamnb.diagnosis.sample import Codes, Column

MAX_FEATURES_PAIRED = 100
DEPENDENT_FROM = 0.02
_BINS = 8
_CATEGORIES = 32


def dependent_pairs(columns: list[Column], classes: Codes) -> list[dict[str, Any]]:
    """The dependent pairs among the first columns, worst first.

    `dependence` is the share of their entropy that the two have in common: 0 if they are
    independent within each class, 1 for a copy.
    """
    members = [np.flatnonzero(classes == c) for c in range(classes.max() + 1)]
    levels = {column.name: _levels(column, members) for column in columns[:MAX_FEATURES_PAIRED]}
    pairs: list[dict[str, Any]] = []
    for first, second in combinations(levels, 2):
        both = (levels[first] >= 0) & (levels[second] >= 0)
        dependence = _dependence(classes[both], levels[first][both], levels[second][both])
        if dependence >= DEPENDENT_FROM:
            pairs.append({"features": [first, second], "dependence": dependence})
    return sorted(pairs, key=lambda pair: -pair["dependence"])


def _dependence(classes: Codes, first: Codes, second: Codes) -> float:
    bits, entropy = _information(classes, first, second)
    if bits <= max(DEPENDENT_FROM * entropy, 1e-9):
        return 0.0
    # Any finite sample shows some information. Shuffling within each class shows how much.
    by_class = np.argsort(classes, kind="stable")
    shuffled = np.argsort(classes + np.random.default_rng(0).random(len(classes)))
    chance, _ = _information(classes[by_class], first[by_class], second[shuffled])
    if not _is_significant(bits, chance, len(classes)):
        return 0.0
    return min((bits - chance) / (entropy - chance), 1.0)


def _levels(column: Column, members: list[Codes]) -> Codes:
    """Each row's bin or category; -1 if missing. Rare categories share the last level."""
    present = column.codes >= 0
    if column.numbers is None or column.distinct <= _BINS:
        ranks = np.argsort(np.argsort(-np.bincount(column.codes[present]), kind="stable"))
        return np.where(present, np.minimum(ranks[column.codes], _CATEGORIES - 1), -1)
    levels = np.full(len(present), -1)
    # Bins of its own for each class, or classes that lie far apart would each fall into one bin.
    for rows in members:
        known = rows[present[rows]]
        numbers = column.numbers[known]
        ordered = np.sort(numbers)
        # Ties take their middle rank, so that a value which most rows share gets a bin to itself.
        ranks = (ordered.searchsorted(numbers) + ordered.searchsorted(numbers, "right")) // 2
        bins = min(_BINS, max(2, int(np.sqrt(len(known) / 5))))
        levels[known] = ranks * bins // max(len(known), 1)
    return levels


def _information(classes: Codes, first: Codes, second: Codes) -> tuple[float, float]:
    """I(first; second | class), and the geometric mean of the entropies given the class."""
    if not len(classes):
        return 0.0, 0.0
    shape = (classes.max() + 1, first.max() + 1, second.max() + 1)
    cells = (classes * shape[1] + first) * shape[2] + second
    table = np.bincount(cells, minlength=np.prod(shape)).reshape(shape)
    of_class = _entropy(table.sum(axis=(1, 2)))
    of_first = _entropy(table.sum(axis=2)) - of_class
    of_second = _entropy(table.sum(axis=1)) - of_class
    shared = of_first + of_second - (_entropy(table) - of_class)
    return shared, float(np.sqrt(max(of_first * of_second, 0.0)))


def _entropy(counts: Codes) -> float:
    shares = counts[counts > 0] / counts.sum()
    return float(-(shares * np.log2(shares)).sum())


def _is_significant(bits: float, chance: float, rows: int) -> bool:
    """A G-test at some four deviations, as thousands of pairs may be tried.

    Under independence G is chi-squared, so its variance is twice its mean, which `chance` gives.
    """
    g, g_by_chance = (2 * rows * np.log(2) * max(value, 0.0) for value in (bits, chance))
    return bool(g - g_by_chance > 8 * np.sqrt(g_by_chance) + 16)
