"""The track of a bag of words."""

from typing import Any

from streamnb.model.adaptive import track
from streamnb.model.adaptive.board import Board
from streamnb.model.adaptive.track import Track
from streamnb.model.likelihoods.multinomial import Multinomial


class WordsTrack(Track):
    """Beside the multinomial term, the sum of each word's own bounded evidence.

    That is smoothed toward the classes' shares rather than toward equal counts, so rare words do
    not favour small classes. It starts with all the weight.
    """

    def __init__(self, feature: Any, board: Board, features: int) -> None:
        super().__init__(feature, board, features)
        self.weights[1] = 0.0

    def bag(self) -> Multinomial:
        """The feature itself, or the words of undeclared strings."""
        feature: Any = self.feature
        bag: Multinomial = feature if type(feature) is Multinomial else feature.words
        return bag

    def weigh(self) -> bool:
        if not Track.weigh(self):
            return False
        bag = self.bag()
        total = 0.0
        for c in range(self.context.classes):
            total += bag.totals[c]
            self.first[c] = 0.0
        for i in range(len(bag.tokens)):
            row = bag.find(bag.tokens[i])
            if row >= 0:
                self.add_word(bag, row, bag.amount(i), total)
        self.level(self.first)
        for c in range(self.context.classes):
            self.board.steady[c] += self.weights[0] * self.first[c]
        return True

    def add_word(self, bag: Multinomial, row: int, amount: float, total: float) -> None:
        own = self.board.own_class
        own_count = min(amount * self.board.own_weight, bag.counts[row, own]) if own >= 0 else 0.0
        prior = self.smoothing()
        alike = prior - own_count
        for c in range(self.context.classes):
            alike += bag.counts[row, c]
        for c in range(self.context.classes):
            count = bag.counts[row, c] - (own_count if c == own else 0.0)
            found = count * total + prior * bag.totals[c] + 1e-300
            self.first[c] += amount * track.soft_log(found / (alike * bag.totals[c] + 1e-300))

    def train(self) -> None:
        self.train_weight(0)
        if self.board.own_class < 0:
            # The multinomial term cannot leave out a record that is being scored again.
            self.train_weight(1)
