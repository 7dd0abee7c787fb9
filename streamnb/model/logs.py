"""Arithmetic in log space."""

import math

from streamnb.model.arrays import Floats

# Stands for log(0): its exponential is exactly zero, yet sums and differences stay finite.
IMPOSSIBLE = -1e4


def ratio(part: float, whole: float) -> float:
    if part <= 0.0 or whole <= 0.0:
        return IMPOSSIBLE
    return math.log(part / whole + 1e-300)


def softmax(scores: Floats, probabilities: Floats, size: int) -> None:
    top = scores[0]
    for c in range(1, size):
        top = max(top, scores[c])
    total = 0.0
    for c in range(size):
        probabilities[c] = math.exp(scores[c] - top)
        total += probabilities[c]
    for c in range(size):
        probabilities[c] /= total
