"""One record through the adaptive model."""

from collections.abc import Hashable
from typing import Any

from streamnb.model.adaptive import balance, drift, weights
from streamnb.model.adaptive.balance import Balance
from streamnb.model.adaptive.board import Board
from streamnb.model.adaptive.lineup import Lineup, Span
from streamnb.model.adaptive.live import Live
from streamnb.model.adaptive.pending import Pending
from streamnb.model.adaptive.priors import PRIOR_TRACKS
from streamnb.model.arrays import Floats, State, head
from streamnb.model.decision import Decision
from streamnb.model.engine import Engine
from streamnb.model.sums import Sums

ERRORS_PER_LOOK = drift.ERRORS_PER_LOOK
EVERY_RECORD_UNTIL = 10_000.0
LEAST_SHARE = 0.25
MISSES_IN_A_TRY = 40_000
MISSES_BETWEEN_TRIES = 400_000


class AdaptiveEngine(Engine):
    """Two sets of weights: steady ones, good for any record, and a live blend on top of them."""

    def __init__(self, sums: Sums, decision: Decision) -> None:
        super().__init__(sums, decision)
        self.board = Board(self.context)
        self.lineup = Lineup(sums, self.board)
        self.live = Live()
        self.pending = Pending()
        self.balance = Balance()
        self.watch = drift.DriftWatch()
        self.errors = bytearray()
        # Weights as they were stored. A shard's may cover classes and features that its sums lack,
        # so they are passed on whole until this engine learns for itself.
        self.inherited: State | None = None
        # The running mean of records' weights; zero until this engine has learned one.
        self.usual_weight = 0.0
        self.records_judged = 0.0
        # Whether predictions follow on from the records just learned, so the live blend applies.
        self.following = False
        # The classes in the live prediction on the board; zero once its label has come.
        self.awaited_classes = 0
        # The recent share of labels that did not answer the last prediction.
        self.lateness = 0.0
        # Labels in a row whose prediction was not found.
        self.misses = 0
        # Streamed predictions since the last label, and how many there usually are.
        self.unanswered = 0.0
        self.usual_unanswered = 0.0

    # Scoring

    def score(self, x: Any, shares: dict[Hashable, Floats] | None) -> None:
        self.sums.read(x, False)
        self.fit_classes()
        if self.context.classes > 0:
            if not self.is_awaited():
                self.put_aside()
                self.lineup.fill()
                self.lineup.weigh()
                if self.following:
                    self.live.recall(self.lineup)
                    self.awaited_classes = self.context.classes
            self.write_scores()
            self.apply_priors()
            if shares is not None:
                self.split_scores(shares)

    def classify(self, x: Any) -> tuple[Any, dict[Any, float]]:
        # When labels dry up, the last few say less and less about what is coming.
        self.unanswered += 1.0
        if self.unanswered > 16.0 + 8.0 * self.usual_unanswered and self.following:
            self.put_aside()
            self.following = False
        return Engine.classify(self, x)

    def write_scores(self) -> None:
        if self.following:
            self.live.blend(self.lineup, self.context.classes, self.scores)
        else:
            for c in range(self.context.classes):
                self.scores[c] = self.board.steady[c]

    def apply_priors(self) -> None:
        """The weights are trained on the classes as they come; fixed priors shift the result."""
        if self.decision.uniform or self.decision.priors:
            self.decision.write_priors(self.probabilities)
            for c in range(self.context.classes):
                learned = PRIOR_TRACKS * self.lineup.priors.second[c, 0]
                self.scores[c] += self.probabilities[c] - learned

    def split_scores(self, shares: dict[Hashable, Floats]) -> None:
        for i in range(1, self.lineup.count):
            span: Span = self.lineup.spans[i]
            tracks = span.tracks
            for j in range(span.start, span.stop):
                self.board.clear()
                tracks.weigh(j, j + 1)
                if tracks.weighed[j]:
                    share = head(self.board.steady, self.context.classes)
                    if self.following:
                        row = span.row + j - span.start
                        share = self.live.share(self.board, tracks.trust[j], row)
                    shares[tracks.features[j].name] = share
        self.lineup.weigh()

    def split(self, x: Any) -> tuple[Floats, dict[Hashable, Floats]]:
        shares: dict[Hashable, Floats] = {}
        self.score(x, shares)
        return head(self.scores, self.context.classes) - sum(shares.values()), shares

    # Matching labels to predictions

    def is_awaited(self) -> bool:
        """Whether the sums hold the same values as the record whose prediction is on the board."""
        return self.awaited_classes == self.context.classes and self.lineup.is_held()

    def put_aside(self) -> None:
        if self.awaited_classes > 0:
            board = self.board
            self.pending.put(self.lineup.key(), board.recalled, board.rows, self.awaited_classes)
            self.awaited_classes = 0

    # Learning

    def learn(self, x: Any, y: Any, weight: float, time: float | None, shard: Sums | None) -> None:
        Engine.learn(self, x, y, weight, time, shard)
        c = self.balance.most_owed()
        if c >= 0 and weight > 0.0:
            record, kept_weight = self.balance.replay(c)
            self.replay(record, c, kept_weight)

    def rehearse(self, records: list[tuple[Any, Any]]) -> None:
        self.put_aside()
        self.lineup.fit_classes()
        for tracks, j in weights.all_tracks(self).values():
            tracks.refit(j)
            tracks.loosen(j)
        for x, y in records:
            if y in self.context.positions:
                self.replay(x, self.context.positions[y], 1.0)

    def update(self, x: Any, c: int, weight: float, time: float | None) -> None:
        self.fit_classes()
        self.usual_weight += (weight - self.usual_weight) * (0.001 if self.usual_weight else 1.0)
        self.usual_unanswered += (self.unanswered - self.usual_unanswered) * 0.01 + 1e-9
        self.unanswered = 0.0
        relative = min(weight / self.usual_weight, 100.0)
        self.train(c, relative)
        self.sums.learn(c, weight, time)
        self.lineup.observe(c)
        if self.balance.wants(c):
            self.keep(x, c, relative)
        self.following = self.remembers()

    def train(self, c: int, weight: float) -> None:
        """Judge the record before the sums have seen it."""
        board = self.board
        on_board = self.is_awaited()
        known = self.find_prediction(on_board)
        admitted = self.balance.admit(self.context, c, weight)
        stepping = self.is_due_a_step()
        if c < known:
            self.live.blend(self.lineup, known, self.scores)
            self.note_error(board.judge(self.scores, known, c, weight))
            if stepping:
                self.live.train(self.lineup, known, self.pending.delay)
        elif known == 0:
            self.live.relax(self.lineup)
        if stepping and self.context.records[c] > 0 and self.context.classes > 1:
            if not on_board:
                self.lineup.weigh()
            wrong = board.judge(board.steady, self.context.classes, c, weight)
            if c >= known:
                self.note_error(wrong)
            if admitted:
                self.lineup.train()

    def find_prediction(self, on_board: bool) -> int:
        """Bring back what was recalled when the held record was predicted: its classes, or 0."""
        known = self.context.classes
        self.pending.delay = 0.0
        self.lateness += ((0.0 if on_board else 1.0) - self.lateness) * 0.01 + 1e-12
        # When labels tend to be late, a record like the last one predicted is a coincidence.
        if not on_board or self.lateness > 0.05:
            self.put_aside()
            self.lineup.fill()
            known = 0
            if not self.pending.is_empty():
                if self.remembers():
                    key = self.lineup.key()
                    known = self.pending.take(key, self.board.recalled, self.board.rows)
                self.misses += 1
        if known > 0:
            self.misses = 0
        self.pending.labels += 1.0
        self.awaited_classes = 0
        return known

    def remembers(self) -> bool:
        """Once labels have long outrun the memory of predictions, it is only tried now and then."""
        return self.misses % MISSES_BETWEEN_TRIES < MISSES_IN_A_TRY

    def is_due_a_step(self) -> bool:
        """Weights that have long been trained need only a sample, unless labels are clumped."""
        self.records_judged += 1.0
        if self.records_judged < EVERY_RECORD_UNTIL or self.balance.is_clumped():
            return True
        share = max(EVERY_RECORD_UNTIL / self.records_judged, LEAST_SHARE)
        return balance.spread(self.records_judged) < share

    def keep(self, x: Any, c: int, weight: float) -> None:
        record = dict(x)
        size = 64
        for value in record.values():
            size += 64
            if type(value) is str:
                size += len(value)
            elif type(value) is list or type(value) is dict:
                size += 64 * len(value)
        self.balance.keep(c, record, weight, size)

    def replay(self, record: Any, c: int, weight: float) -> None:
        """Train the steady weights on a record that is in the sums already."""
        try:
            self.sums.read(record, False)
        except ValueError:
            # Its caller has since changed a list in it, or a merge has changed a kind.
            self.sums.read({}, False)
        self.board.own_class = c
        self.board.own_weight = weight * self.usual_weight * self.context.unit
        self.lineup.fill()
        self.lineup.weigh()
        self.board.own_class = -1
        self.board.judge(self.board.steady, self.context.classes, c, weight)
        self.lineup.train()

    def note_error(self, wrong: bool) -> None:
        self.errors.append(1 if wrong else 0)
        if len(self.errors) >= ERRORS_PER_LOOK:
            if self.watch.look(self.errors):
                self.records_judged = 0.0
            self.errors.clear()

    def drifts(self) -> int:
        return self.watch.drifts

    # Snapshots

    def state(self, recent: bool) -> State | None:
        return weights.state(self, recent)

    def restore(self, states: list[State]) -> None:
        weights.restore(self, states)

    def succeed(self, engine: Any) -> None:
        weights.succeed(self, engine)
