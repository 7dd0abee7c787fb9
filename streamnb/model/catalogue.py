"""Which features a model has, of which kinds, and how a kind changes."""

from collections.abc import Hashable, Mapping
from typing import Any

import numpy as np

from streamnb.model import limits, values
from streamnb.model.arrays import Indices, room_for
from streamnb.model.context import Context
from streamnb.model.curves import Curves
from streamnb.model.likelihoods import PROVISIONAL
from streamnb.model.likelihoods.bernoulli import Flag
from streamnb.model.likelihoods.binned import Binned
from streamnb.model.likelihoods.feature import Feature
from streamnb.model.likelihoods.gaussian import Gaussian
from streamnb.model.likelihoods.numeric import Numeric
from streamnb.model.likelihoods.strings import Strings

# A kind inferred from so few records gives way to text after so many refusals.
TENTATIVE_RECORDS = 3
REFUSALS_THAT_OUTVOTE = 20


class Catalogue:
    def __init__(
        self, context: Context, kinds: Mapping[Hashable, str] | str | None, numbers: type[Feature]
    ) -> None:
        self.context = context
        self.kinds = {} if kinds is None or isinstance(kinds, str) else dict(kinds)
        self.kind_of_all = kinds if isinstance(kinds, str) else None
        # The likelihood for plain numbers.
        self.numbers = numbers
        self.features: dict[Hashable, Feature] = {}
        self.complements = 0
        # The feature in each slot of the context's moments, and its histogram if it has one.
        # The first slot stays blank.
        self.by_slot: list[Any] = [None]
        self.histograms: list[Any] = [None]
        self.curves = Curves(context)
        self.bins_numbers = numbers is not Gaussian
        # Names that merged shards read as different kinds.
        self.disputed: set[Hashable] = set()
        self.refusals: dict[Hashable, int] = {}

    def kind_of(self, name: Hashable) -> str | None:
        return self.kinds.get(name, self.kind_of_all)

    def create(self, name: Hashable, likelihood: type[Feature]) -> Feature:
        """A feature that can read a value. It may learn only once it has been added."""
        return likelihood(values.storable(name, "feature name"), self.context)

    def check_room(self, newcomers: int, name: Hashable) -> None:
        if len(self.features) + newcomers > limits.MAX_FEATURES:
            raise ValueError(
                f"feature {name!r} would pass the limit of {limits.MAX_FEATURES:,} features; "
                "if the names are words or ids, send them as one list or declare them multinomial"
            )

    def add(self, feature: Feature) -> Feature:
        """Add a feature, in place of any of that name."""
        replaced = self.features.get(feature.name)
        if replaced is not None:
            self.forget_places()
            if isinstance(replaced, Numeric):
                self.histograms[replaced.slot] = None  # it would not grow with the classes
        self.features[feature.name] = feature
        self.complements += feature.kind == "complement"
        if isinstance(feature, Numeric):
            self.reserve_slots(1)
            feature.take_slot(len(self.by_slot))
            self.by_slot.append(feature)
            self.histograms.append(feature.histogram if isinstance(feature, Binned) else None)
            feature.joins_runs = isinstance(feature, Binned if self.bins_numbers else Gaussian)
        if isinstance(feature, Gaussian):
            feature.curves = self.curves
        return feature

    def reserve_slots(self, more: int) -> None:
        taken = len(self.by_slot)
        if taken + more > self.context.moments.slots:
            self.context.moments.grow(self.context.capacity, room_for(taken, more))
            for slot in range(1, taken):
                self.by_slot[slot].take_slot(slot)

    def forget_places(self) -> None:
        """Drop any shortcut to the features as they were."""

    def feature_like(self, name: Hashable, likelihood: type[Feature]) -> Feature:
        feature = self.features.get(name)
        return self.add(self.create(name, likelihood)) if feature is None else feature

    def slots_of(self, names: list[Hashable]) -> Indices:
        """The slots of numeric features; the blank one for a name that is not in the model."""
        slots = np.zeros(len(names), dtype=np.int64)
        for i, name in enumerate(names):
            feature: Any = self.features.get(name)
            slots[i] = 0 if feature is None else feature.slot
        return np.asarray(slots)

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

    def match(self, theirs: Feature) -> Feature:
        """Our feature of that name, brought to the kind of theirs if it can be."""
        ours = self.feature_like(theirs.name, type(theirs))
        if type(ours) is not type(theirs):
            if type(theirs) is self.numbers:
                ours = self.make_numeric(ours.name)
            elif type(theirs) is Strings and self.is_tentative(ours):
                ours = self.add(self.create(ours.name, Strings))
            if type(ours) is not type(theirs):
                self.disputed.add(ours.name)
        return ours

    def reconsider(self) -> None:
        """Turn features that have proved to be numbers into numbers, with all they have learned."""
        for name in self.context.misread:
            self.make_numeric(name)
        self.context.misread = []

    def make_numeric(self, name: Hashable) -> Feature:
        feature: Any = self.features[name]
        if type(feature) in PROVISIONAL:
            feature.as_numbers(self.add(self.create(name, self.numbers)))
        return self.features[name]
