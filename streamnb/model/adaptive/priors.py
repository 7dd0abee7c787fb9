"""The track of the classes themselves: their shares, a bias, and which have come lately."""

import math

import numpy as np

from streamnb.model import logs
from streamnb.model.adaptive.board import Board
from streamnb.model.adaptive.track import Track
from streamnb.model.arrays import Floats

# How much of the recent class counts each track keeps per record.
FADES = (0.97, 0.5)


class PriorTrack(Track):
    """A model has two, which fade at different speeds; each carries half of the prior."""

    memories = ("recent",)

    def __init__(self, board: Board, fade: float) -> None:
        super().__init__(None, board, 1)
        self.fade = fade
        self.total = 0.0
        self.recent: Floats = np.zeros(board.context.capacity)

    def weigh(self) -> bool:
        self.total = 0.0
        for c in range(self.context.classes):
            self.total += self.context.weights[c]
        for c in range(self.context.classes):
            self.second[c] = 0.5 * max(logs.ratio(self.context.weights[c], self.total), -30.0)
            self.board.steady[c] += self.weights[1] * self.second[c] + self.adjustments[0, c]
            self.board.plain[c] += self.second[c]
        return True

    def train(self) -> None:
        Track.train(self)
        self.adjust(0, 1.0, 0.5)

    def observe(self, c: int) -> None:
        for other in range(self.context.classes):
            self.recent[other] = self.recent[other] * self.fade + 1e-30
        self.recent[c] += 1.0

    def recall(self, at: int) -> None:
        for c in range(self.context.classes):
            rarity = self.total / (self.context.weights[c] + 1e-9 * self.total)
            self.board.recalled[at + c] = math.log(self.recent[c] * rarity + 1.0)
