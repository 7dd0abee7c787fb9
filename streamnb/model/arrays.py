"""The arrays that hold the sums."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Indices = NDArray[np.int64]
State = dict[str, Any]


def padded(array: Any, *shape: int) -> Any:
    """A larger copy, with zeros in the new cells."""
    old = np.asarray(array)
    new = np.zeros(shape, dtype=old.dtype)
    new[tuple(map(slice, old.shape))] = old
    return new


def room_for(taken: int, more: int) -> int:
    """A new size that is enough, and so much larger that tables are seldom copied."""
    return taken + max(more, taken // 2)


def scale(array: Floats, factor: float) -> None:
    """Multiply in place; compiled code holds memoryviews, which have no arithmetic."""
    view = np.asarray(array)
    view *= factor


def head(array: Any, *shape: int) -> Any:
    """A copy of the part of an array that is in use."""
    return np.asarray(array)[tuple(map(slice, shape))].copy()


def stored(state: State, key: str, *shape: int) -> Floats:
    """An array from a saved state, checked, since compiled code does not check its indices."""
    array = np.array(state[key], dtype=np.float64)
    if array.shape != shape or not np.isfinite(array).all():
        raise ValueError(f"its table {key!r} is not {shape} finite numbers")
    return array
