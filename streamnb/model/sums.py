"""The whole table of sums: every feature for every class. It learns records and merges."""

import math
from collections.abc import Hashable, Mapping
from typing import Any

import numpy as np

from streamnb.model import limits, values
from streamnb.model.arrays import Indices, State, head, scale, stored
from streamnb.model.context import Context
from streamnb.model.likelihoods import (
    IGNORE,
    LIKELIHOODS,
    NAMES,
    PROVISIONAL,
    is_number,
    likelihood_for,
)
from streamnb.model.likelihoods.bernoulli import Flag
from streamnb.model.likelihoods.feature import Feature
from streamnb.model.likelihoods.strings import Strings

HEAVIEST = limits.MAX_WEIGHT
PLACES_REMEMBERED = 4096
# A kind inferred from so few records gives way to text after so many refusals.
TENTATIVE_RECORDS = 3
REFUSALS_THAT_OUTVOTE = 20
# Plain numbers of these kinds are counts of their own names, and share one bag.
SHARED_BAGS = {"multinomial": "(multinomial counts)", "complement": "(complement counts)"}
# So do those declared bernoulli, once a wide sparse matrix has been learned.
SHARED_FLAGS = "(bernoulli counts)"
BAG_KINDS = {name: kind for kind, name in SHARED_BAGS.items()} | {SHARED_FLAGS: "bernoulli"}


class Sums:
    def __init__(
        self,
        context: Context,
        kinds: Mapping[Hashable, str] | str | None,
        numbers: type[Feature],
        half_life: float | None,
    ) -> None:
        self.context = context
        self.kinds = dict(kinds) if isinstance(kinds, Mapping) else {}
        self.kind_of_all = kinds if isinstance(kinds, str) else None
        self.numbers = numbers
        self.half_life = half_life or 0.0
        self.exponent = 0.0
        self.clock = -math.inf
        self.features: dict[Hashable, Feature] = {}
        self.last_names: list[Hashable] = []
        self.last_found: list[Feature] = []
        self.complements = 0
        # Names that merged shards read as different kinds.
        self.disputed: set[Hashable] = set()
        self.refusals: dict[Hashable, int] = {}
        # The record last read: its first `present` features, and those not yet in the model.
        self.held: list[Any] = []
        self.present = 0
        self.newcomers: list[Feature] = []

    def spawn(self) -> "Sums":
        """Empty sums that read records as these do, and never fade."""
        context = Context(self.context.alpha, self.context.var_prior)
        sums = Sums(context, self.kind_of_all or self.kinds, self.numbers, None)
        sums.disputed = set(self.disputed)
        return sums

    def kind_of(self, name: Hashable) -> str | None:
        return self.kinds.get(name, self.kind_of_all)

    def read(self, record: Any, learning: bool) -> None:
        """Check and hold each value of a record. No sum changes, unless a kind `is_outvoted`."""
        x = record if type(record) is dict else as_dict(record)
        self.present = 0
        if self.newcomers:
            self.newcomers = []
        bags: dict[str, dict[Hashable, Any]] | None = None
        place = 0
        for name, value in x.items():
            feature = self.find(name, place)
            place += 1
            if feature is not None:
                self.hold(feature, value, learning)
                continue
            kind = self.kind_of(name)
            if kind in SHARED_BAGS and is_number(value):
                bags = bags or {}
                bags.setdefault(SHARED_BAGS[kind], {})[name] = value
            elif kind == "bernoulli" and SHARED_FLAGS in self.features and is_number(value):
                bags = bags or {}
                bags.setdefault(SHARED_FLAGS, {})[name] = value
            elif learning and kind != IGNORE:
                self.hold_new(name, kind, value)
        if bags is not None:
            for name, value in bags.items():
                if name in self.features:
                    self.hold(self.features[name], value, learning)
                elif learning:
                    self.hold_new(name, BAG_KINDS[name], value)

    def find(self, name: Hashable, place: int) -> Feature | None:
        """Records mostly bring the same name objects in the same order, which saves a look-up."""
        if place < len(self.last_names) and self.last_names[place] is name:
            return self.last_found[place]
        feature = self.features.get(name)
        if feature is not None and place < PLACES_REMEMBERED:
            while len(self.last_names) <= place:
                self.last_names.append(name)
                self.last_found.append(feature)
            self.last_names[place] = name
            self.last_found[place] = feature
        return feature

    def hold(self, feature: Feature, value: Any, learning: bool) -> bool:
        try:
            if not feature.read(value, learning):
                return False
        except ValueError:
            if self.is_outvoted(feature, value):
                return learning and self.hold(self.make_strings(feature.name), value, True)
            if feature.name in self.disputed:
                return False
            raise
        feature.value = value
        if self.present == len(self.held):
            self.held.append(feature)
        elif self.held[self.present] is not feature:
            self.held[self.present] = feature
        self.present += 1
        return True

    def is_outvoted(self, feature: Feature, value: Any) -> bool:
        """Whether a kind inferred from a stray first value has since refused too much text."""
        if type(value) is not str or not self.is_tentative(feature):
            return False
        self.refusals[feature.name] = self.refusals.get(feature.name, 0) + 1
        return self.refusals[feature.name] > REFUSALS_THAT_OUTVOTE

    def is_tentative(self, feature: Feature) -> bool:
        if type(feature) not in (self.numbers, Flag) or self.kind_of(feature.name) is not None:
            return False
        # As a share of all the weight, since light or faded records are records all the same.
        records = np.sum(feature.seen) * np.sum(self.context.records)
        return bool(records <= TENTATIVE_RECORDS * np.sum(self.context.weights))

    def make_strings(self, name: Hashable) -> Feature:
        return self.replace_feature(self.create(name, Strings))

    def hold_new(self, name: Hashable, kind: str | None, value: Any) -> None:
        if value is None:
            return
        feature = self.create(name, likelihood_for(kind, value, self.numbers))
        if self.hold(feature, value, True):
            self.newcomers.append(feature)
            self.check_room(len(self.newcomers), name)

    def create(self, name: Hashable, likelihood: type[Feature]) -> Feature:
        return likelihood(values.storable(name, "feature name"), self.context)

    def check_room(self, newcomers: int, name: Hashable) -> None:
        if len(self.features) + newcomers > limits.MAX_FEATURES:
            raise ValueError(
                f"feature {name!r} would pass the limit of {limits.MAX_FEATURES:,} features; "
                "if the names are words or ids, send them as one list or declare them multinomial"
            )

    def add_feature(self, feature: Feature) -> Feature:
        self.features[feature.name] = feature
        self.complements += feature.kind == "complement"
        return feature

    def replace_feature(self, feature: Feature) -> Feature:
        self.last_names, self.last_found = [], []
        return self.add_feature(feature)

    def feature_like(self, name: Hashable, likelihood: type[Feature]) -> Feature:
        feature = self.features.get(name)
        return self.add_feature(self.create(name, likelihood)) if feature is None else feature

    def reconsider(self) -> None:
        """Turn features that have proved to be numbers into numbers, with all they have learned."""
        for name in self.context.misread:
            self.make_numeric(name)
        self.context.misread = []

    def make_numeric(self, name: Hashable) -> Feature:
        feature: Any = self.features[name]
        if type(feature) in PROVISIONAL:
            self.replace_feature(feature.as_numbers(self.create(name, self.numbers)))
        return self.features[name]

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

    def welcome(self) -> None:
        for feature in self.newcomers:
            self.add_feature(feature)

    def learn(self, c: int, weight: float, time: float | None) -> None:
        """Add the record that `admit` accepted."""
        if self.half_life > 0.0:
            weight *= self.advance(time)
        weight = max(weight, 1e-200)
        self.context.weights[c] += weight
        self.context.records[c] += 1
        self.learn_features(c, weight)

    def learn_features(self, c: int, weight: float) -> None:
        for i in range(self.present):
            feature: Feature = self.held[i]
            feature.learn(c, weight)

    def mirror(self, source: "Sums", label: Any, weight: float, time: float | None) -> None:
        """Learn the record that `source` holds, giving new features the kinds they have there."""
        c = self.position_of(label)
        self.present = 0
        for i in range(source.present):
            theirs: Feature = source.held[i]
            ours = self.find(theirs.name, i) or self.feature_like(theirs.name, type(theirs))
            if type(ours) is not type(theirs):
                if type(theirs) is self.numbers:
                    ours = self.make_numeric(ours.name)
                elif type(theirs) is Strings and self.is_tentative(ours):
                    ours = self.make_strings(ours.name)
                if type(ours) is not type(theirs):
                    self.disputed.add(ours.name)
            self.hold(ours, theirs.value, True)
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
        if not np.any(self.context.records):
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


def as_dict(record: Any) -> dict[Hashable, Any]:
    if not hasattr(record, "keys"):
        raise ValueError(f"a record must be a mapping of features, not {type(record).__name__}")
    return dict(record)
