"""The tracks of one record, and its values, by which the record is known when its label comes."""

from typing import Any

import numpy as np

from streamnb.model.adaptive import board as boards
from streamnb.model.adaptive.board import Board
from streamnb.model.adaptive.categories import CategoryTracks
from streamnb.model.adaptive.numbers import NumberTracks
from streamnb.model.adaptive.priors import PriorTracks
from streamnb.model.adaptive.tracks import Tracks
from streamnb.model.adaptive.words import WordTracks
from streamnb.model.likelihoods.binned import Binned
from streamnb.model.likelihoods.categorical import Categorical
from streamnb.model.likelihoods.feature import Feature
from streamnb.model.likelihoods.multinomial import Multinomial
from streamnb.model.sums import Sums


class Span:
    """Neighbouring columns of one family, and the board's row for the first of them."""

    def __init__(self, tracks: Tracks) -> None:
        self.tracks = tracks
        self.start = self.stop = self.row = 0


class Lineup:
    """The first `count` of `spans`: the priors, the runs of numbers, and the other features."""

    def __init__(self, sums: Sums, board: Board) -> None:
        self.sums = sums
        self.board = board
        self.capacity = sums.context.capacity
        self.priors = PriorTracks(board)
        self.numbers = NumberTracks(board, sums.histograms)
        self.categories = CategoryTracks(board)
        self.words = WordTracks(board)
        self.others = Tracks(board)
        self.spans: list[Any] = []
        self.count = self.number_spans = 0
        # The first `present` are the features that are not numbers, and their values.
        self.features: list[Any] = []
        self.values: list[Any] = []
        self.present = 0

    def families(self) -> list[Tracks]:
        """Those that have any tracks."""
        families = [self.priors, self.numbers, self.categories, self.words, self.others]
        return [tracks for tracks in families if tracks.columns]

    def fit_classes(self) -> None:
        if self.capacity != self.sums.context.capacity:
            self.capacity = self.sums.context.capacity
            self.board.grow()
            for tracks in self.families():
                tracks.grow(tracks.columns)

    def enrol(self, feature: Feature, among: int) -> None:
        """Start a track for one of so many features."""
        if isinstance(feature, Binned):
            self.enrol_numbers(among)
        else:
            tracks: Tracks = self.others
            if isinstance(feature, Categorical):
                tracks = self.categories
            elif type(feature) is Multinomial:
                tracks = self.words
            feature.tracks, feature.column = tracks, tracks.add(feature, among)

    def enrol_numbers(self, among: int) -> None:
        waiting = self.sums.by_slot[len(self.numbers.features) :]
        self.numbers.reserve(len(waiting))
        for feature in waiting:
            column = self.numbers.add(feature, among)
            if isinstance(feature, Binned):
                feature.tracks, feature.column = self.numbers, column

    def fill(self) -> None:
        """Line up the record that the sums hold."""
        sums, runs = self.sums, self.sums.runs
        self.fit_classes()
        among = sums.present
        for i in range(runs.count):
            among += runs.stops[i] - runs.starts[i]
        if runs.count and len(self.numbers.features) < len(sums.by_slot):
            self.enrol_numbers(among)
        self.count = 0
        self.board.rows = boards.HEAD_ROWS
        self.append(self.priors, 0, len(self.priors.features))
        for i in range(runs.count):
            self.append(self.numbers, runs.starts[i], runs.stops[i])
            for j in range(runs.starts[i], runs.stops[i]):
                self.numbers.value[j] = sums.moments.x[j]
        self.number_spans = runs.count
        self.present = sums.present
        while len(self.features) < self.present:
            self.features.append(None)
            self.values.append(None)
        for i in range(self.present):
            feature: Feature = sums.held[i]
            if feature.tracks is None:
                self.enrol(feature, among)
            self.features[i] = feature
            self.values[i] = feature.frozen_value()
            last: Span = self.spans[self.count - 1]
            if last.tracks is feature.tracks and last.stop == feature.column:
                last.stop += 1
                self.board.rows += 1
            else:
                self.append(feature.tracks, feature.column, feature.column + 1)
        self.board.set_pace(among)
        if len(self.board.recalled) < self.board.rows * self.capacity:
            self.board.recalled = np.zeros(self.board.rows * self.capacity)

    def append(self, tracks: Tracks, start: int, stop: int) -> None:
        if self.count == len(self.spans):
            self.spans.append(Span(tracks))
        span: Span = self.spans[self.count]
        span.tracks, span.start, span.stop, span.row = tracks, start, stop, self.board.rows
        self.board.rows += stop - start
        self.count += 1

    def is_held(self) -> bool:
        """Whether the sums hold the same values as the record that is lined up."""
        sums, runs = self.sums, self.sums.runs
        if self.number_spans != runs.count or self.present != sums.present:
            return False
        for i in range(self.number_spans):
            span: Span = self.spans[1 + i]
            if span.start != runs.starts[i] or span.stop != runs.stops[i]:
                return False
            for j in range(span.start, span.stop):
                if self.numbers.value[j] != sums.moments.x[j]:
                    return False
        for i in range(self.present):
            feature: Feature = sums.held[i]
            if feature is not self.features[i]:
                return False
            value = feature.frozen_value()
            if value is not self.values[i] and value != self.values[i]:
                return False
        return True

    def key(self) -> int:
        values = self.values[: self.present]
        for i in range(self.number_spans):
            span: Span = self.spans[1 + i]
            for j in range(span.start, span.stop):
                values.append(self.numbers.value[j])
        return hash(tuple(values))

    def weigh(self) -> None:
        """Put the steady scores on the board."""
        self.board.clear()
        for i in range(self.count):
            span: Span = self.spans[i]
            span.tracks.weigh(span.start, span.stop)

    def train(self) -> None:
        for i in range(self.count):
            span: Span = self.spans[i]
            span.tracks.train(span.start, span.stop)

    def observe(self, c: int) -> None:
        for i in range(self.count):
            span: Span = self.spans[i]
            span.tracks.observe(c, span.start, span.stop)
