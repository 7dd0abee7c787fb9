"""The tracks of bags of words."""

from typing import Any

from streamnb.model.adaptive import tracks
from streamnb.model.adaptive.tracks import Tracks
from streamnb.model.likelihoods.multinomial import Multinomial


class WordTracks(Tracks):
    """Beside the multinomial term, the sum of each word's own bounded evidence.

    That is smoothed toward the classes' shares rather than toward equal counts, so rare words do
    not favour small classes. It starts with all the weight.
    """

    stored_as = "WordsTrack"

    def start(self, j: int, weight: float) -> None:
        self.weights[0, j] = weight

    def weigh_one(self, j: int) -> bool:
        if not Tracks.weigh_one(self, j):
            return False
        # The feature itself, or the words of undeclared strings.
        feature: Any = self.features[j]
        bag: Multinomial = feature if type(feature) is Multinomial else feature.words
        total = 0.0
        for c in range(self.context.classes):
            total += bag.totals[c]
        bag.clear_term()
        for i in range(len(bag.tokens)):
            row = bag.find(bag.tokens[i])
            if row >= 0:
                self.add_word(bag, row, bag.amount(i), total)
        self.level_term()
        for c in range(self.context.classes):
            self.first[c, j] = bag.term[c]
            self.board.steady[c] += self.weights[0, j] * bag.term[c]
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
            bag.term[c] += amount * tracks.soft_log(found / (alike * bag.totals[c] + 1e-300))

    def train_one(self, j: int) -> None:
        self.train_weight(j, 0)
        if self.board.own_class < 0:
            # The multinomial term cannot leave out a record that is being scored again.
            self.train_weight(j, 1)
