"""The live blend: how far to trust the last few records, judged by predictions really made.

Its score is the steady score, sharpened or softened, pulled toward textbook Naive Bayes, plus what
each track recalls times the trust in it. All these start at zero, and learn only from what was on
the board when a record was predicted. So late labels teach it that the recent past is stale, and
training without predicting teaches it nothing.
"""

import math

import numpy as np

from streamnb.model.adaptive import board as boards
from streamnb.model.adaptive import tracks as tracks_module
from streamnb.model.adaptive.board import Board
from streamnb.model.adaptive.lineup import Lineup, Span
from streamnb.model.adaptive.tracks import Tracks
from streamnb.model.arrays import Floats, head

MODEL_STEP = 0.12
FEATURE_STEP = 0.08
SQUARES_KEPT = 0.999


class Live:
    def __init__(self) -> None:
        self.sharpening = 0.0
        self.hedge = 0.0
        self.squares: Floats = np.full(boards.HEAD_ROWS, 4.0)

    def recall(self, lineup: Lineup) -> None:
        """Fill `board.recalled`, once the tracks have weighed a record."""
        board = lineup.board
        for i in range(lineup.count):
            span: Span = lineup.spans[i]
            span.tracks.recall(span.row, span.start, span.stop)
        # A prior's ratio spans the number of classes, so its tracks give a true logarithm.
        after_priors = boards.HEAD_ROWS + len(lineup.priors.features)
        for c in range(board.context.classes):
            at = c * board.rows
            board.recalled[at] = board.steady[c]
            board.recalled[at + 1] = board.plain[c] - board.steady[c]
            tracks_module.soften(board, at + after_priors, at + board.rows)

    def blend(self, lineup: Lineup, classes: int, scores: Floats) -> None:
        board = lineup.board
        for c in range(classes):
            scores[c] = (1.0 + self.sharpening) * board.recalled[c * board.rows]
            scores[c] += self.hedge * board.recalled[c * board.rows + 1]
        for i in range(lineup.count):
            span: Span = lineup.spans[i]
            for c in range(classes):
                shift = c * board.rows + span.row - span.start
                score = scores[c]
                for j in range(span.start, span.stop):
                    score += span.tracks.trust[j] * board.recalled[shift + j]
                scores[c] = score

    def share(self, board: Board, trust: float, row: int) -> Floats:
        """A track's part of the blend, when it alone has been weighed on the board."""
        classes = board.context.classes
        steady, plain = head(board.steady, classes), head(board.plain, classes)
        recalled = np.asarray(board.recalled)[row :: board.rows][:classes]
        result: Floats = (1.0 + self.sharpening) * steady + self.hedge * (plain - steady)
        return result + trust * recalled

    def train(self, lineup: Lineup, classes: int, delay: float) -> None:
        """Step against `board.errors`, for a label that came `delay` labels late."""
        board = lineup.board
        # A step reaches predictions only that much later; full steps would chase what is gone.
        caution = 1.0 / math.sqrt(1.0 + delay)
        for row in range(boards.HEAD_ROWS):
            slope = self.slope(board, row, classes)
            self.squares[row] = self.squares[row] * SQUARES_KEPT + slope * slope + 1e-6
            step = MODEL_STEP * slope / math.sqrt(self.squares[row])
            if row == 0:
                self.sharpening = max(self.sharpening - caution * step, -1.0)
            else:
                # The plain score grows with the number of features, so its weight must creep.
                step *= min(board.pace * board.pace, 1.0)
                self.hedge = min(max(self.hedge - step, 0.0), 1.0)
        for i in range(lineup.count):
            span: Span = lineup.spans[i]
            tracks: Tracks = span.tracks
            size = MODEL_STEP if tracks is lineup.priors else FEATURE_STEP * board.pace
            for j in range(span.start, span.stop):
                slope = self.slope(board, span.row + j - span.start, classes)
                squares = tracks.trust_squares[j] * SQUARES_KEPT + slope * slope + 1e-6
                tracks.trust_squares[j] = squares
                tracks.trust[j] -= caution * size * slope / math.sqrt(squares)

    def slope(self, board: Board, row: int, classes: int) -> float:
        total = 0.0
        for c in range(classes):
            total += board.errors[c] * board.recalled[c * board.rows + row]
        return min(max(total, -30.0), 30.0)

    def relax(self, lineup: Lineup) -> None:
        """A label came for a prediction that is forgotten or was never made: trust less."""
        self.sharpening = faded(self.sharpening)
        self.hedge = faded(self.hedge)
        for i in range(lineup.count):
            span: Span = lineup.spans[i]
            for j in range(span.start, span.stop):
                span.tracks.trust[j] = faded(span.tracks.trust[j])


def faded(weight: float) -> float:
    return weight * 0.999 if abs(weight) > 1e-9 else 0.0
