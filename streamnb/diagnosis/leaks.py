"""Features that give the label away."""

import numpy as np

from streamnb.diagnosis.sample import Codes, Column, Floats, halves

LEAK_FROM = 0.95
_FEWEST_ERRORS = 10


def errors_removed(column: Column, classes: Codes) -> float:
    """The share of the majority guess's errors that this feature alone removes, on held-out rows.

    Holding rows out keeps an id, which fits any label, from passing for a leak. A missing value
    counts as a value, since a field that is filled in only after a fraud gives fraud away.
    """
    majority = int(np.bincount(classes).argmax())
    blind_errors = int((classes != majority).sum())
    if blind_errors < _FEWEST_ERRORS:
        return 0.0
    if column.numbers is None:
        keys = column.codes.astype(np.float64)
    else:
        keys = np.nan_to_num(column.numbers, nan=-1e300)
    errors = 0
    first, second = halves(np.arange(len(classes)))
    for learned, tested in ((first, second), (second, first)):
        known, answers = _commonest_class(keys[learned], classes[learned])
        nearest = np.searchsorted((known[1:] + known[:-1]) / 2, keys[tested])
        guesses = answers[nearest]
        if column.numbers is None:
            guesses[known[nearest] != keys[tested]] = majority
        errors += int((guesses != classes[tested]).sum())
    return 1 - errors / blind_errors


def _commonest_class(keys: Floats, classes: Codes) -> tuple[Floats, Codes]:
    """The distinct keys in order, and the class that each comes with most often."""
    known, ranks = np.unique(keys, return_inverse=True)
    width = classes.max() + 1
    pairs, counts = np.unique(ranks * width + classes, return_counts=True)
    pairs = pairs[np.lexsort((-counts, pairs // width))]
    _, firsts = np.unique(pairs // width, return_index=True)
    return known, pairs[firsts] % width
