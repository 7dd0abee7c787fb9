"""A batch's labels and weights."""

from typing import Any

import numpy as np

from streamnb.model import limits
from streamnb.model.arrays import Floats, Indices
from streamnb.model.tables import cells_of

Encoded = tuple[list[Any], Indices]


def encode_labels(y: Any, size: int) -> Encoded:
    """The distinct labels, and each row's position among them."""
    if len(y) != size or getattr(y, "ndim", 1) != 1:
        raise ValueError(f"y must be one label for each of the {size} rows of X")
    # Looking up each label would take longer than learning its row.
    quick = (_small_integers(y) or _few_strings(y)) if size and hasattr(y, "dtype") else None
    if quick:
        return quick
    cells = cells_of(y)
    try:
        positions = {label: i for i, label in enumerate(dict.fromkeys(cells))}
    except TypeError as error:
        raise ValueError(f"a label must be text, a number or a bool: {error}") from None
    return list(positions), np.fromiter(map(positions.__getitem__, cells), np.int64, size)


def _small_integers(y: Any) -> Encoded | None:
    if not isinstance(cells_of(y[:1])[0], int):
        return None
    array = np.asarray(y)
    if array.dtype.kind not in "biu" or not 0 <= array.min() <= array.max() < 2**16:
        return None
    codes = array.astype(np.int64, copy=False)
    used = np.bincount(codes) > 0
    labels = used.nonzero()[0].astype(array.dtype).tolist()
    return labels, codes if len(labels) == len(used) else (np.cumsum(used) - 1)[codes]


def _few_strings(y: Any) -> Encoded | None:
    first = cells_of(y[:256])
    if y.dtype == object or {type(label) for label in first} != {str} or len(set(first)) > 8:
        return None
    labels = list(dict.fromkeys(first))
    codes = np.full(len(y), -1, dtype=np.int8)
    for count, label in enumerate(labels, 1):
        matches = np.asarray(y == label)
        if matches.dtype != bool:
            return None
        codes += matches.view(np.int8) * np.int8(count)
    return (labels, codes.astype(np.int64)) if codes.min() >= 0 else None


def check_weights(w: Any, size: int) -> Floats:
    if w is None:
        return np.ndarray(size, buffer=np.ones(1), strides=(0,))
    weights = np.asarray(w, dtype=np.float64)
    if weights.shape not in ((), (size,)):
        raise ValueError(f"w must be one weight for each of the {size} rows of X")
    if not ((weights >= 0.0) & (weights <= limits.MAX_WEIGHT)).all():
        raise ValueError(f"every weight must be from 0 to {limits.MAX_WEIGHT:g}")
    return np.broadcast_to(weights, size)
