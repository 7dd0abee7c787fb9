"""The live blend: how far to trust the last few records, judged by predictions really made.

Its score is the steady score, sharpened or softened, pulled toward textbook Naive Bayes, plus what
each track recalls times the trust in it. All these start at zero, and learn only from what was on
the board when a record was predicted. So late labels teach it that the recent past is stale, and
training without predicting teaches it nothing.
"""

import math
from typing import Any

import numpy as np

from streamnb.model.adaptive import track as track_module
from streamnb.model.adaptive.board import Board
from streamnb.model.adaptive.priors import FADES
from streamnb.model.adaptive.track import Track
from streamnb.model.arrays import Floats, head

# The rows of `Board.recalled` before the tracks' own: the steady score, and plain minus steady.
HEAD_ROWS = 2
PRIOR_TRACKS = len(FADES)
MODEL_STEP = 0.12
FEATURE_STEP = 0.08
SQUARES_KEPT = 0.999


class Live:
    def __init__(self) -> None:
        self.sharpening = 0.0
        self.hedge = 0.0
        self.squares: Floats = np.full(HEAD_ROWS, 4.0)

    def rows(self, tracks: int) -> int:
        return HEAD_ROWS + tracks

    def recall(self, board: Board, tracks: list[Any], count: int) -> None:
        """Fill `board.recalled`, once the tracks have weighed a record."""
        classes = board.context.classes
        for c in range(classes):
            board.recalled[c] = board.steady[c]
            board.recalled[classes + c] = board.plain[c] - board.steady[c]
        for i in range(count):
            track: Track = tracks[i]
            at = (HEAD_ROWS + i) * classes
            if track.weighed:
                track.recall(at)
            else:
                Track.recall(track, at)
        # A prior's ratio spans the number of classes, so its tracks give a true logarithm.
        track_module.soften(board, self.rows(PRIOR_TRACKS) * classes, self.rows(count) * classes)

    def blend(
        self, board: Board, tracks: list[Any], count: int, classes: int, scores: Floats
    ) -> None:
        for c in range(classes):
            scores[c] = (1.0 + self.sharpening) * board.recalled[c]
            scores[c] += self.hedge * board.recalled[classes + c]
        for i in range(count):
            track: Track = tracks[i]
            for c in range(classes):
                scores[c] += track.trust * board.recalled[(HEAD_ROWS + i) * classes + c]

    def share(self, board: Board, track: Track, i: int) -> Floats:
        """The `i`th track's part of the blend, when it alone has been weighed on the board."""
        classes = board.context.classes
        steady, plain = head(board.steady, classes), head(board.plain, classes)
        recalled = np.asarray(board.recalled)[self.rows(i) * classes :][:classes]
        result: Floats = (1.0 + self.sharpening) * steady + self.hedge * (plain - steady)
        return result + track.trust * recalled

    def train(
        self, board: Board, tracks: list[Any], count: int, classes: int, delay: float
    ) -> None:
        """Step against `board.errors`, for a label that came `delay` labels late."""
        # A step reaches predictions only that much later; full steps would chase what is gone.
        caution = 1.0 / math.sqrt(1.0 + delay)
        for row in range(HEAD_ROWS):
            slope = self.slope(board, row, classes)
            self.squares[row] = self.squares[row] * SQUARES_KEPT + slope * slope + 1e-6
            step = MODEL_STEP * slope / math.sqrt(self.squares[row])
            if row == 0:
                self.sharpening = max(self.sharpening - caution * step, -1.0)
            else:
                # The plain score grows with the number of features, so its weight must creep.
                step *= min(board.pace * board.pace, 1.0)
                self.hedge = min(max(self.hedge - step, 0.0), 1.0)
        for i in range(count):
            track: Track = tracks[i]
            slope = self.slope(board, HEAD_ROWS + i, classes)
            track.trust_squares = track.trust_squares * SQUARES_KEPT + slope * slope + 1e-6
            size = MODEL_STEP if track.feature is None else FEATURE_STEP * board.pace
            track.trust -= caution * size * slope / math.sqrt(track.trust_squares)

    def slope(self, board: Board, row: int, classes: int) -> float:
        total = 0.0
        for c in range(classes):
            total += board.errors[c] * board.recalled[row * classes + c]
        return min(max(total, -30.0), 30.0)

    def relax(self, tracks: list[Any], count: int) -> None:
        """A label came for a prediction that is forgotten or was never made: trust less."""
        self.sharpening = faded(self.sharpening)
        self.hedge = faded(self.hedge)
        for i in range(count):
            track: Track = tracks[i]
            track.trust = faded(track.trust)


def faded(weight: float) -> float:
    return weight * 0.999 if abs(weight) > 1e-9 else 0.0
