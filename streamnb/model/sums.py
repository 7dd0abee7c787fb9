"""The whole table of sums: every feature for every class. It learns records and merges."""

import math
from collections.abc import Hashable, Mapping
from itertools import compress
from typing import Any

import numpy as np

from streamnb.model import limits, values
from streamnb.model.arrays import Floats, Indices, State, head, scale, stored
from streamnb.model.context import Context
from streamnb.model.likelihoods import LIKELIHOODS, NAMES, PROVISIONAL
from streamnb.model.likelihoods.feature import Feature
from streamnb.model.likelihoods.histogram import Histogram
from streamnb.model.reader import Reader

HEAVIEST = limits.MAX_WEIGHT


class Sums(Reader):
    def __init__(
        self,
        context: Context,
        kinds: Mapping[Hashable, str] | str | None,
        numbers: type[Feature],
        half_life: float | None,
    ) -> None:
        Reader.__init__(self, context, kinds, numbers)
        self.half_life = half_life or 0.0
        self.exponent = 0.0
        self.clock = -math.inf

    def spawn(self) -> "Sums":
        """Empty sums that read records as these do, and never fade."""
        context = Context(self.context.alpha, self.context.var_prior)
        sums = Sums(context, self.kind_of_all or self.kinds, self.numbers, None)
        sums.disputed = set(self.disputed)
        return sums

    def check_label(self, label: Any, newcomers: int) -> None:
        if values.is_missing(label):
            raise ValueError("the label is missing")
        values.storable(label, "label")
        if self.context.classes + newcomers > limits.MAX_CLASSES:
            raise limits.TooManyClassesError(
                f"label {label!r:.80} would pass the limit of {limits.MAX_CLASSES:,} classes; "
                "is the label field an id or a measurement?"
            )

    def position_of(self, label: Any) -> int:
        """The class's position; a new class is added."""
        c = self.context.positions.get(label, -1)
        if c < 0:
            c = self.context.classes
            # Every feature has a gap now.
            self.forget_places()
            if self.context.add_class(values.storable(label, "label")):
                for feature in self.features.values():
                    feature.grow(self.context.capacity)
        return c

    def admit(self, x: Any, label: Any, weight: float, time: float | None) -> int:
        """Check a record and make room for it. Gives its class's position, or -1 to skip it."""
        if not 0.0 <= weight <= HEAVIEST:
            raise ValueError(f"a weight must be from 0 to {HEAVIEST:g}, not {weight}")
        if time is not None and not abs(time) < 1e300:
            raise ValueError(f"a time must be a finite number, not {time}")
        if time is not None and self.clock > 1e6 and time > 100.0 * self.clock:
            raise ValueError(f"the time {time} cannot follow {self.clock}: is it in another unit?")
        try:
            c = self.context.positions.get(label, -1)
        except TypeError:
            c = -1
        if c < 0:
            self.check_label(label, 1)
        self.read(x, True)
        if weight == 0.0:
            return -1
        self.welcome()
        return c if c >= 0 else self.position_of(label)

    def learn(self, c: int, weight: float, time: float | None) -> None:
        """Add the record that `admit` accepted."""
        if self.half_life > 0.0:
            weight *= self.advance(time)
        weight = max(weight, 1e-200)
        self.context.weights[c] += weight
        self.context.records[c] += 1
        self.learn_features(c, weight)

    def learn_features(self, c: int, weight: float) -> None:
        for i in range(self.runs.count):
            self.moments.learn_run(c, self.runs.starts[i], self.runs.stops[i], weight)
            if self.bins_numbers:
                for slot in range(self.runs.starts[i], self.runs.stops[i]):
                    histogram: Histogram = self.histograms[slot]
                    histogram.add(self.moments.x[slot], c, weight)
        for i in range(self.present):
            feature: Feature = self.held[i]
            feature.learn(c, weight)

    def mirror(self, source: "Sums", label: Any, weight: float, time: float | None) -> None:
        """Learn the record that `source` holds."""
        c = self.position_of(label)
        self.hold_same(source)
        self.welcome()
        self.learn(c, weight, time)
        if self.context.misread:
            self.reconsider()

    def advance(self, time: float | None) -> float:
        """Move on by one record, or to a time; give the stored weight of a record from then."""
        if time is None:
            self.age(1.0)
            return self.context.unit
        now: float = time
        if now > self.clock:
            if self.clock > -1e308:
                self.age(now - self.clock)
            self.clock = now
        return self.context.unit * math.pow(2.0, (now - self.clock) / self.half_life)

    def age(self, elapsed: float) -> None:
        self.exponent += elapsed / self.half_life
        if self.exponent > 64.0:
            factor = math.pow(2.0, -self.exponent)
            self.exponent = 0.0
            self.context.unit = 1.0
            scale(self.context.weights, factor)
            for feature in self.features.values():
                feature.rescale(factor)
            # A weight may have faded to nothing, which leaves a gap.
            self.forget_places()
        self.context.unit = math.pow(2.0, self.exponent)

    def state(self) -> State:
        context = self.context
        return {
            "labels": list(context.labels),
            "records": head(context.records, context.classes).tolist(),
            "weights": head(context.weights, context.classes),
            "exponent": self.exponent,
            "clock": self.clock if self.clock > -1e308 else None,
            "disputed": sorted(self.disputed, key=repr),
            "features": [
                {"name": name, "likelihood": NAMES[type(feature)], **feature.state()}
                for name, feature in self.features.items()
            ],
        }

    def absorb(self, state: State) -> Indices:
        """Add the sums of a `state` whose kinds agree with these. Gives its classes' positions."""
        if not np.asarray(self.context.records).any():
            self.exponent = state["exponent"]
            self.context.unit = 2.0**self.exponent
        now = self.context.unit
        if self.half_life > 0.0 and state["clock"] is not None:
            now = self.advance(state["clock"])
        factor = now / 2.0 ** float(state["exponent"])
        labels = [values.from_stored(label) for label in state["labels"]]
        positions = np.array([self.position_of(label) for label in labels], dtype=np.int64)
        np.asarray(self.context.records)[positions] += np.array(state["records"], dtype=np.int64)
        np.asarray(self.context.weights)[positions] += factor * stored(
            state, "weights", len(labels)
        )
        self.disputed.update(map(values.from_stored, state["disputed"]))
        for part in state["features"]:
            self.absorb_feature(part, positions, factor)
        self.reconsider()
        return positions

    def absorb_moments(self, names: list[Hashable], moments: Floats, positions: Indices) -> Indices:
        """Add a table like `Moments.by_class`, of new records, to Gaussians. Gives their slots."""
        has_values = moments[0].any(axis=0).tolist()
        new = [name for name in compress(names, has_values) if name not in self.features]
        self.reserve_slots(len(new))
        for name in new:
            self.add(self.create(name, self.numbers))
        slots = self.slots_of(names)
        self.moments.absorb(moments, positions, slots, self.context.unit)
        return slots

    def absorb_feature(self, part: State, positions: Indices, factor: float) -> None:
        name, likelihood = values.from_stored(part["name"]), LIKELIHOODS[part["likelihood"]]
        ours = self.feature_like(name, likelihood)
        if type(ours) is not likelihood:
            ours = self.make_numeric(name)
            if likelihood in PROVISIONAL:
                theirs: Any = self.create(name, likelihood)
                theirs.absorb(part, positions, factor)
                theirs.as_numbers(ours)
                return
        ours.absorb(part, positions, factor)
