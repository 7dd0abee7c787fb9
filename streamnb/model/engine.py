"""One record in, one answer out: the hot path of the textbook model."""

from collections.abc import Hashable, Iterable
from typing import Any

import numpy as np

from streamnb.model import logs
from streamnb.model.arrays import Floats, State, head
from streamnb.model.decision import Decision
from streamnb.model.likelihoods.feature import Feature
from streamnb.model.sums import Sums


class Engine:
    """Scores are log P(class) plus each feature's log P(value | class). Not thread-safe."""

    def __init__(self, sums: Sums, decision: Decision) -> None:
        self.sums = sums
        self.context = sums.context
        self.decision = decision
        self.scores: Floats = np.zeros(0)
        self.probabilities: Floats = np.zeros(0)

    def learn(self, x: Any, y: Any, weight: float, time: float | None, shard: Sums | None) -> None:
        c = self.sums.admit(x, y, weight, time)
        if c >= 0:
            self.update(x, c, weight, time)
            if shard is not None:
                shard.mirror(self.sums, y, weight, time)
            if self.context.misread:
                self.sums.reconsider()

    def update(self, x: Any, c: int, weight: float, time: float | None) -> None:
        self.sums.learn(c, weight, time)

    def fit_classes(self) -> None:
        if len(self.scores) < self.context.classes:
            self.scores = np.zeros(self.context.capacity)
            self.probabilities = np.zeros(self.context.capacity)

    def write_priors(self) -> None:
        self.fit_classes()
        self.decision.write_priors(self.scores)
        # Complement scores are not likelihoods, and their authors use no prior with them.
        if 0 < self.sums.complements == len(self.sums.features) and not self.decision.priors:
            for c in range(self.context.classes):
                self.scores[c] = 0.0

    def score(self, x: Any, shares: dict[Hashable, Floats] | None) -> None:
        """Fill `scores`; and `shares`, if given, with what each feature added to them."""
        self.sums.read(x, False)
        self.write_priors()
        if shares is not None:
            self.sums.break_runs()
        elif self.sums.runs.count:
            self.sums.curves.score(self.sums.runs, self.scores)
        for i in range(self.sums.present):
            feature: Feature = self.sums.held[i]
            if feature.weigh():
                for c in range(self.context.classes):
                    self.scores[c] += feature.term[c]
                if shares is not None:
                    shares[feature.name] = head(feature.term, self.context.classes)

    def explain(self, x: Any) -> tuple[Floats, dict[Hashable, Floats]]:
        """Each class's score with no features, and each feature's share, in the record's order."""
        priors, shares = self.split(x)
        places = {name: place for place, name in enumerate(dict(x))}
        order = sorted(shares, key=lambda name: places.get(name, len(places)))
        return priors, {name: shares[name] for name in order}

    def split(self, x: Any) -> tuple[Floats, dict[Hashable, Floats]]:
        shares: dict[Hashable, Floats] = {}
        self.score({}, {})
        priors = head(self.scores, self.context.classes)
        self.score(x, shares)
        return priors, shares

    def score_rows(self, rows: Iterable[Any], size: int) -> Floats:
        """`scores[class, row]` for that many records."""
        table = np.zeros((self.context.classes, size))
        for i, x in zip(range(size), rows, strict=True):
            self.score(x, None)
            for c in range(self.context.classes):
                table[c, i] = self.scores[c]
        return np.asarray(table)

    def normalise(self, x: Any) -> bool:
        """Fill `probabilities`. False before any learning."""
        self.score(x, None)
        if self.context.classes == 0:
            return False
        logs.softmax(self.scores, self.probabilities, self.context.classes)
        return True

    def by_label(self, numbers: Floats) -> dict[Any, float]:
        result = {}
        for c in range(self.context.classes):
            result[self.context.labels[c]] = float(numbers[c])
        return result

    def joint_log_likelihood(self, x: Any) -> dict[Any, float]:
        self.score(x, None)
        return self.by_label(self.scores)

    def predict_proba(self, x: Any) -> dict[Any, float]:
        self.normalise(x)
        return self.by_label(self.probabilities)

    def predict(self, x: Any) -> Any:
        if not self.normalise(x):
            return None
        return self.context.labels[self.decision.choose(self.probabilities)]

    def classify(self, x: Any) -> tuple[Any, dict[Any, float]]:
        label = self.predict(x)
        return label, self.by_label(self.probabilities)

    def rehearse(self, records: list[tuple[Any, Any]]) -> None:
        """Go over learned records again, for whatever depends on the order of the records."""

    def drifts(self) -> int:
        return 0

    def state(self, recent: bool) -> State | None:
        """What the engine has learned beyond the sums; `recent` includes short-term memory."""
        return None

    def restore(self, states: list[State]) -> None:
        """Take on the average of such states."""

    def succeed(self, engine: "Engine") -> None:
        """Carry on from an engine whose sums these replace."""
