"""A model as a value: its settings, and its shards, merges and snapshots."""

import hashlib
import json
from collections.abc import Callable, Iterable, Mapping
from typing import Any, ClassVar, Self

import numpy as np

from streamnb.model import codec, merging, parameters, renaming
from streamnb.model.arrays import State
from streamnb.model.context import Context
from streamnb.model.decision import Decision
from streamnb.model.engine import Engine
from streamnb.model.front import Front
from streamnb.model.likelihoods.feature import Feature
from streamnb.model.sums import Sums

_TYPES: dict[str, type["Mergeable"]] = {}


class Mergeable(Front):
    name: ClassVar[str]
    _numbers: ClassVar[type[Feature]]
    _engine_type: ClassVar[type[Engine]]

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        if "name" in vars(cls):
            _TYPES.setdefault(cls.name, cls)

    def __init__(
        self,
        features: Mapping[Any, str] | str | None = None,
        alpha: float = 1.0,
        var_prior: float = 1.0,
        half_life: float | None = None,
        priors: Mapping[Any, float] | str | None = None,
        costs: Mapping[Any, float] | None = None,
        threshold: Mapping[Any, float] | None = None,
    ) -> None:
        self.features = features
        self.alpha = alpha
        self.var_prior = var_prior
        self.half_life = half_life
        self.priors = priors
        self.costs = costs
        self.threshold = threshold
        parameters.check(self._parameters())
        Front.__init__(self, self._new_engine())

    def _parameters(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in parameters.NAMES}

    def _new_engine(self) -> Engine:
        context = Context(self.alpha, self.var_prior)
        sums = Sums(context, self.features, self._numbers, self.half_life)
        return self._engine_type(sums, Decision(context, self.priors, self.costs, self.threshold))

    @property
    def class_counts(self) -> dict[Any, int]:
        """The records learned of each class, whatever their weight or age."""
        with self._lock:
            context = self._engine.context
            order = sorted_positions(context.labels)
            return {context.labels[c]: int(context.records[c]) for c in order}

    @property
    def classes(self) -> list[Any]:
        return list(self.class_counts)

    @property
    def fingerprint(self) -> str:
        """Models can merge when this is equal: it covers the settings that shape the sums."""
        shaping = {"features": self.features or None, "half_life": self.half_life}
        text = json.dumps([self.name, parameters.to_state(shaping)])
        return hashlib.sha256(text.encode()).hexdigest()[:16]

    def new_shard(self) -> Self:
        """An empty model with the same settings."""
        return type(self)(**self._parameters())

    def merge(self, other: "Mergeable") -> Self:
        """A new model that has learned the records of both, with this one's settings."""
        return self._combined([self, other], strict=True)

    def settled(self) -> Self:
        """A copy with no short-term memory, for scoring records that do not follow on."""
        return self._combined([self], strict=True)

    def relabel(self, rename: Callable[[Any], Any]) -> Self:
        """A settled copy in which each class has the label that `rename` gives it."""
        state = self._state(recent=False)
        renaming.relabel(state, rename)
        return self._from_state(state)

    def with_text_names(self) -> Self:
        """A settled copy whose features are named as in events: "0", where an array gave 0."""
        state = self._state(recent=False)
        renaming.name_by_text(state)
        return self._from_state(state)

    @classmethod
    def _from_state(cls, state: State) -> Self:
        model = cls(**parameters.from_state(state["parameters"]))
        model._restore([state])
        return model

    def dated(self, t: float) -> Self:
        """A settled copy that, if it was learned without times, fades from time `t` onward."""
        result = self.settled()
        if result._engine.sums.clock == -np.inf:
            result._engine.sums.clock = t
        return result

    def adopt(self, merged: "Mergeable") -> None:
        """Replace the sums with another model's; scoring goes on while they are copied."""
        # Classes keep their positions, by which the engine remembers its recent predictions.
        with self._lock:
            order = list(self._engine.context.labels)
        order = order if set(order) <= set(merged.classes) else []
        engine = self._combined([merged], strict=True, order=order)._engine
        with self._lock:
            engine.succeed(self._engine)
            self._engine = engine

    def _combined(
        self, models: Iterable["Mergeable"], strict: bool, order: Iterable[Any] = ()
    ) -> Self:
        states = []
        for model in models:
            if model.fingerprint != self.fingerprint:
                raise ValueError(
                    "models merge only when their type, features and half_life agree: "
                    f"{_settings_of(self)} differs from {_settings_of(model)}"
                )
            states.append(model._state(recent=False))
        result = self.new_shard()
        for label in order:
            result._engine.sums.position_of(label)
        result._restore(merging.reconcile(states, strict))
        return result

    def _state(self, recent: bool) -> State:
        with self._lock:
            return {
                "model": self.name,
                "parameters": parameters.to_state(self._parameters()),
                "sums": self._engine.sums.state(),
                "weights": self._engine.state(recent),
            }

    def _restore(self, states: list[State]) -> None:
        for state in states:
            self._engine.sums.absorb(state["sums"])
        self._engine.restore([state["weights"] for state in states if state["weights"]])

    def checkpoint(self, shard: "Mergeable") -> bytes:
        """A shard's sums with any weights that this model has learned, for `from_bytes`."""
        with self._lock:
            weights = self._engine.state(False)
            features = dict(self._engine.sums.features)
        with shard._lock:
            for name, feature in shard._engine.sums.features.items():
                feature.conform(features.get(name, feature))
        return codec.encode(shard._state(recent=False) | {"weights": weights})

    def to_bytes(self) -> bytes:
        return codec.encode(self._state(recent=True))

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        """Read `to_bytes`. No code in the data is ever run; damage raises ModelFormatError."""
        try:
            state = codec.decode(data)
            stored_type = _TYPES[state["model"]]
            model_type: Any = cls if issubclass(cls, stored_type) else stored_type
            if not issubclass(model_type, cls):
                raise codec.ModelFormatError(
                    f"the bytes hold a model of type {stored_type.__name__}, not {cls.__name__}"
                )
            model: Self = model_type._from_state(state)
        except codec.ModelFormatError:
            raise
        except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError) as error:
            raise codec.ModelFormatError(f"the model is malformed: {error!r}") from error
        return model

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self).from_bytes, (self.to_bytes(),)


def sorted_positions(labels: list[Any]) -> list[int]:
    try:
        return sorted(range(len(labels)), key=labels.__getitem__)
    except TypeError:
        return sorted(range(len(labels)), key=lambda c: repr(labels[c]))


def _settings_of(model: Mergeable) -> str:
    return f"{type(model).__name__}(features={model.features!r}, half_life={model.half_life!r})"
