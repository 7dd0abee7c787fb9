"""Reading one record: each value is checked, and held until it is scored or learned."""

from collections.abc import Hashable, Mapping
from typing import Any

import numpy as np

from streamnb.model import limits, values
from streamnb.model.arrays import Indices, padded
from streamnb.model.catalogue import Catalogue
from streamnb.model.context import Context
from streamnb.model.curves import Runs
from streamnb.model.likelihoods import IGNORE, is_number, likelihood_for
from streamnb.model.likelihoods.feature import Feature
from streamnb.model.likelihoods.numeric import Numeric
from streamnb.model.likelihoods.strings import Strings

LARGEST = limits.MAX_MAGNITUDE
PLACES_REMEMBERED = limits.MAX_FEATURES
NO_NAME = object()
# Plain numbers of these kinds are counts of their own names, and share one bag.
SHARED_BAGS = {"multinomial": "(multinomial counts)", "complement": "(complement counts)"}
# So do those declared bernoulli, once a wide sparse matrix has been learned.
SHARED_FLAGS = "(bernoulli counts)"
KIND_OF_BAG = {name: kind for kind, name in SHARED_BAGS.items()} | {SHARED_FLAGS: "bernoulli"}


class Reader(Catalogue):
    """The record in hand is in two parts. The numbers that the engine handles together are `runs`
    of slots, with their values in the moments. Other features are the first `present` of `held`.
    """

    def __init__(
        self, context: Context, kinds: Mapping[Hashable, str] | str | None, numbers: type[Feature]
    ) -> None:
        super().__init__(context, kinds, numbers)
        self.moments = context.moments
        self.runs = Runs()
        self.held: list[Any] = []
        self.present = 0
        # Held features that are not yet in the model.
        self.newcomers: list[Feature] = []
        # Records mostly bring the same name objects in the same order, which saves looking them
        # up. For each of the first `places`: the name, its feature, and its slot if it joins runs.
        self.places = 0
        self.last_names: list[Any] = []
        self.last_found: list[Any] = []
        self.last_slots: Indices = np.zeros(16, dtype=np.int64)

    def forget_places(self) -> None:
        self.places = 0

    def let_go(self) -> None:
        self.runs.count = self.present = 0
        if self.newcomers:
            self.newcomers = []

    def read(self, record: Any, learning: bool) -> None:
        """Check and hold each value of a record. No sum changes."""
        x = record if type(record) is dict else as_dict(record)
        self.let_go()
        bags: dict[str, dict[Hashable, Any]] | None = None
        place = -1
        for name, value in x.items():
            place += 1
            if self.is_remembered(name, place):
                slot = self.last_slots[place]
                if slot and (type(value) is float or type(value) is int):
                    number = value if type(value) is float else values.to_number(name, value)
                    if abs(number) <= LARGEST:
                        self.join_runs(slot, number)
                        continue
                feature = self.last_found[place]
            else:
                feature = self.look_up(name, place)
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
                    self.hold_new(name, KIND_OF_BAG[name], value)

    def is_remembered(self, name: Hashable, place: int) -> bool:
        return place < self.places and self.last_names[place] is name

    def look_up(self, name: Hashable, place: int) -> Feature | None:
        feature = self.features.get(name)
        if feature is None or place >= PLACES_REMEMBERED:
            return feature
        slot = self.slot_in_runs(feature)
        if slot or not feature.joins_runs:
            if place >= self.places:
                self.remember_up_to(place)
            self.last_names[place] = name
            self.last_found[place] = feature
            self.last_slots[place] = slot
        return feature

    def remember_up_to(self, place: int) -> None:
        if place >= len(self.last_slots):
            self.last_slots = padded(self.last_slots, 2 * place)
        self.last_names[self.places :] = [NO_NAME] * (place + 1 - self.places)
        self.last_found[self.places :] = [None] * (place + 1 - self.places)
        self.places = place + 1

    def slot_in_runs(self, feature: Feature) -> int:
        """Zero for a feature that must be held by itself."""
        # A class that has never had the feature has no curve, and gets a term of its own.
        if not feature.joins_runs or (not self.bins_numbers and feature.has_gaps()):
            return 0
        numeric: Any = feature
        slot: int = numeric.slot
        return slot

    def join_runs(self, slot: int, x: float) -> None:
        self.moments.x[slot] = x
        last = self.runs.count - 1
        if last >= 0 and self.runs.stops[last] == slot:
            self.runs.stops[last] = slot + 1
        else:
            self.runs.begin(slot)

    def hold(self, feature: Feature, value: Any, learning: bool) -> bool:
        try:
            if not feature.read(value, learning):
                return False
        except ValueError:
            if self.is_outvoted(feature, value):
                return learning and self.hold_newcomer(self.create(feature.name, Strings), value)
            if feature.name in self.disputed:
                return False
            raise
        self.file(feature, value)
        return True

    def file(self, feature: Feature, value: Any) -> None:
        slot = self.slot_in_runs(feature)
        if slot:
            numeric: Any = feature
            self.join_runs(slot, numeric.x)
        else:
            self.hold_apart(feature, value)

    def hold_apart(self, feature: Feature, value: Any) -> None:
        feature.value = value
        if self.present == len(self.held):
            self.held.append(feature)
        elif self.held[self.present] is not feature:
            self.held[self.present] = feature
        self.present += 1

    def hold_new(self, name: Hashable, kind: str | None, value: Any) -> None:
        if value is not None:
            feature = self.create(name, likelihood_for(kind, value, self.numbers))
            if self.hold_newcomer(feature, value):
                self.check_room(len(self.newcomers), name)

    def hold_newcomer(self, feature: Feature, value: Any) -> bool:
        is_held = self.hold(feature, value, True)
        if is_held:
            self.newcomers.append(feature)
        return is_held

    def welcome(self) -> None:
        if self.newcomers:
            self.reserve_slots(sum([isinstance(feature, Numeric) for feature in self.newcomers]))
            for feature in self.newcomers:
                self.add(feature)
            held, self.present = self.held[: self.present], 0
            for feature in held:
                self.file(feature, feature.value)

    def break_runs(self) -> None:
        """Hold every feature by itself."""
        for i in range(self.runs.count):
            for slot in range(self.runs.starts[i], self.runs.stops[i]):
                numeric: Numeric = self.by_slot[slot]
                numeric.x = self.moments.x[slot]
                self.hold_apart(numeric, numeric.x)
        self.runs.count = 0

    def hold_same(self, source: "Reader") -> None:
        """Hold the record that `source` holds, giving new features the kinds they have there."""
        self.let_go()
        place = 0
        for i in range(source.runs.count):
            for slot in range(source.runs.starts[i], source.runs.stops[i]):
                theirs: Feature = source.by_slot[slot]
                if self.is_remembered(theirs.name, place) and self.last_slots[place]:
                    self.join_runs(self.last_slots[place], source.moments.x[slot])
                else:
                    self.hold_like(theirs, source.moments.x[slot], place)
                place += 1
        for i in range(source.present):
            theirs = source.held[i]
            self.hold_like(theirs, theirs.value, place + i)

    def hold_like(self, theirs: Feature, value: Any, place: int) -> None:
        name = theirs.name
        is_known = self.is_remembered(name, place)
        ours = self.last_found[place] if is_known else self.look_up(name, place)
        self.hold(ours if type(ours) is type(theirs) else self.match(theirs), value, True)


def as_dict(record: Any) -> dict[Hashable, Any]:
    if not hasattr(record, "keys"):
        raise ValueError(f"a record must be a mapping of features, not {type(record).__name__}")
    return dict(record)
