"""The tracks of the classes themselves: their shares, a bias, and which have come lately."""

import math

from streamnb.model import logs
from streamnb.model.adaptive.board import Board
from streamnb.model.adaptive.tracks import Shapes, Tracks
from streamnb.model.arrays import Floats

PRIOR_TRACKS = 2
# How much of its recent class counts the second track keeps per record.
QUICK_FADE = 0.5


class PriorTracks(Tracks):
    """A model has two, which fade at different speeds; each carries half of the prior."""

    stored_as = "PriorTrack"
    memories = ("recent",)

    recent: Floats

    def __init__(self, board: Board) -> None:
        super().__init__(board)
        self.all_weight = 0.0
        self.reserve(PRIOR_TRACKS)
        for _ in range(PRIOR_TRACKS):
            self.add(None, 1)

    def shapes(self, classes: int) -> Shapes:
        return super().shapes(classes) | {"recent": (classes,)}

    def weigh(self, start: int, stop: int) -> None:
        self.all_weight = 0.0
        for c in range(self.context.classes):
            self.all_weight += self.context.weights[c]
        for c in range(self.context.classes):
            half = 0.5 * max(logs.ratio(self.context.weights[c], self.all_weight), -30.0)
            for j in range(start, stop):
                self.second[c, j] = half
                self.board.steady[c] += self.weights[1, j] * half + self.adjustments[0, c, j]
                self.board.plain[c] += half
        for j in range(start, stop):
            self.weighed[j] = 1.0

    def train_one(self, j: int) -> None:
        self.train_weight(j, 1)
        self.adjust(j, 0, 1.0, 0.5)

    def observe(self, c: int, start: int, stop: int) -> None:
        for j in range(start, stop):
            fade = QUICK_FADE if j else self.board.fade
            for other in range(self.context.classes):
                self.recent[other, j] = self.recent[other, j] * fade + 1e-30
            self.recent[c, j] += 1.0

    def recall(self, row: int, start: int, stop: int) -> None:
        for c in range(self.context.classes):
            rarity = self.all_weight / (self.context.weights[c] + 1e-9 * self.all_weight)
            shift = c * self.board.rows + row - start
            for j in range(start, stop):
                self.board.recalled[shift + j] = math.log(self.recent[c, j] * rarity + 1.0)
