"""The methods that every streamnb model has."""

import hashlib
import json
from collections.abc import Callable, Hashable, Iterable, Mapping
from typing import Any, ClassVar, Self, TypedDict

import numpy as np
from river.base import Classifier

from streamnb.model import batches, codec, merging, parameters, report, tables, targets
from streamnb.model.arrays import Floats, Indices, State, head
from streamnb.model.context import Context
from streamnb.model.decision import Decision
from streamnb.model.engine import Engine
from streamnb.model.front import Front
from streamnb.model.likelihoods.feature import Feature
from streamnb.model.sums import Sums
from streamnb.model.values import from_stored

Record = Mapping[Any, Any]
MODELS: dict[str, type["Model"]] = {}


class Explanation(TypedDict):
    """One class's score, split up: the prior plus all the features' shares."""

    prior: float
    features: dict[Hashable, float]


class Model(Front, Classifier):
    """A Naive Bayes model whose sums merge exactly. Every method is safe to call from any thread.

    Parameters
    ----------
    features
        A kind for each named feature, or one kind for all. The rest are inferred.
    alpha
        Pseudo-counts added to every category, token and bin.
    var_prior
        Pseudo-records of the feature's pooled variance that each class starts with.
    half_life
        The records (or, if `t` is given in learning, the time) over which a weight halves.
    priors
        "uniform", or fixed probabilities for some classes. By default they are learned.
    costs
        What missing each class costs, relative to 1. Changes predictions, not probabilities.
    threshold
        One class, and the probability from which it is the prediction.
    """

    name: ClassVar[str]
    _numbers: ClassVar[type[Feature]]
    _engine_type: ClassVar[type[Engine]]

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

    # Explanations

    def joint_log_likelihood(self, x: Record) -> dict[Any, float]:
        """log P(class) + log P(x | class), of which the probabilities are the softmax."""
        with self._lock:
            return self._engine.joint_log_likelihood(x)

    def explain_one(self, x: Record) -> dict[Any, Explanation]:
        """Each class's joint log-likelihood, split into the prior and each feature's share."""
        with self._lock:
            priors, shares = self._engine.explain(x)
            return {
                label: {
                    "prior": float(priors[c]),
                    "features": {name: float(share[c]) for name, share in shares.items()},
                }
                for c, label in enumerate(self._engine.context.labels)
            }

    def reasons_one(self, x: Record, label: Any, top: int = 3) -> list[tuple[Hashable, float]]:
        """The features that most favour a class over its closest rival, with their log-odds."""
        with self._lock:
            _, shares = self._engine.explain(x)
            context = self._engine.context
            if label not in context.positions or context.classes < 2:
                return []
            c = context.positions[label]
            scores = head(self._engine.scores, context.classes)
        scores[c] = -np.inf
        rival = scores.argmax()
        odds = [(name, float(share[c] - share[rival])) for name, share in shares.items()]
        return sorted(odds, key=lambda reason: -reason[1])[:top]

    # Batches

    def learn_many(self, X: Any, y: Any, w: Any = None) -> None:
        """Learn an array, frame or sparse matrix. A ValueError leaves the model as it was."""
        table = tables.Table(X)
        labels, codes = targets.encode_labels(y, table.size)
        weights = targets.check_weights(w, table.size)
        with self._lock:
            batches.fit_table(self._engine.sums, table, learning=True)
            self._learn_table(table, labels, codes, weights)

    def predict_proba_many(self, X: Any) -> Any:
        """A column for each of `classes`: an array, or for a frame a frame of the same library."""
        table = tables.Table(X)
        with self._lock:
            batches.fit_table(self._engine.sums, table, learning=False)
            labels = self._engine.context.labels
            order = _sorted_positions(labels)
            matrix = self._score_table(table) if labels else np.zeros((table.size, 0))
        if order != list(range(len(order))):
            matrix = matrix.T[order].T
        return table.probabilities(matrix, [labels[c] for c in order])

    def predict_many(self, X: Any) -> Any:
        """The predicted classes: an array, or for a frame a series of the same library."""
        table = tables.Table(X)
        with self._lock:
            batches.fit_table(self._engine.sums, table, learning=False)
            if not self._engine.context.classes:
                return table.labels([None], np.zeros(table.size, dtype=np.int64))
            chosen = self._engine.decision.choose_many(self._score_table(table))
            return table.labels(self._engine.context.labels, chosen)

    def rehearse(self, records: Iterable[tuple[Record, Any]]) -> None:
        """Train the adaptive weights, and not the sums, on learned records in another order.

        After a sorted file, a shuffled sample makes the weights fit all of it and not only its end.
        """
        sample = list(records)
        with self._lock:
            self._engine.rehearse(sample)

    def _learn_table(
        self, table: tables.Table, labels: list[Any], codes: Indices, weights: Floats
    ) -> None:
        raise NotImplementedError

    def _score_table(self, table: tables.Table) -> Floats:
        raise NotImplementedError

    # What has been learned

    @property
    def class_counts(self) -> dict[Any, int]:
        """The records learned of each class, whatever their weight or age."""
        with self._lock:
            context = self._engine.context
            order = _sorted_positions(context.labels)
            return {context.labels[c]: int(context.records[c]) for c in order}

    @property
    def classes(self) -> list[Any]:
        return list(self.class_counts)

    @property
    def kinds(self) -> dict[Any, str]:
        """The kind of each feature learned so far."""
        with self._lock:
            return {name: feature.kind for name, feature in self._engine.sums.features.items()}

    @property
    def records(self) -> int:
        return sum(self.class_counts.values())

    @property
    def drifts(self) -> int:
        """How often the error has been seen to rise. Only the adaptive model watches it."""
        with self._lock:
            return self._engine.drifts()

    def notes(self) -> list[str]:
        """Findings worth a user's attention, such as a feature that looks like an id."""
        with self._lock:
            return report.notes(self._engine.sums, self._engine.decision)

    def describe(self) -> dict[str, Any]:
        """The model as JSON-ready tables, its most informative feature first."""
        copy = self.settled()
        return {
            "model": self.name,
            "records": copy.records,
            "classes": {str(label): count for label, count in copy.class_counts.items()},
            "features": report.describe_features(copy._engine.sums),
            "notes": copy.notes(),
        }

    # Shards and snapshots

    @property
    def fingerprint(self) -> str:
        """Models can merge when this is equal: it covers the settings that shape the sums."""
        shaping = {"features": self.features or None, "half_life": self.half_life}
        text = json.dumps([self.name, parameters.to_state(shaping)])
        return hashlib.sha256(text.encode()).hexdigest()[:16]

    def new_shard(self) -> Self:
        """An empty model with the same settings."""
        return type(self)(**self._parameters())

    def merge(self, other: "Model") -> Self:
        """A new model that has learned the records of both, with this one's settings."""
        return self._combined([self, other], strict=True)

    def settled(self) -> Self:
        """A copy with no short-term memory, for scoring records that do not follow on."""
        return self._combined([self], strict=True)

    def relabel(self, rename: Callable[[Any], Any]) -> Self:
        """A settled copy in which each class has the label that `rename` gives it."""
        state = self._state(recent=False)
        labels = [rename(label) for label in state["sums"]["labels"]]
        if len(set(labels)) < len(labels):
            raise ValueError(f"the classes {self.classes} would not stay distinct as {labels}")
        for key in ("sums", "weights"):
            if part := state[key]:
                state[key] = part | {"labels": [rename(from_stored(y)) for y in part["labels"]]}
        settings = self._parameters()
        for name in ("priors", "costs", "threshold"):
            if isinstance(settings[name], Mapping):
                settings[name] = {rename(label): n for label, n in settings[name].items()}
        result = type(self)(**settings)
        result._restore([state])
        return result

    def dated(self, t: float) -> Self:
        """A settled copy that, if it was learned without times, fades from time `t` onward."""
        result = self.settled()
        if result._engine.sums.clock == -np.inf:
            result._engine.sums.clock = t
        return result

    def adopt(self, merged: "Model") -> None:
        """Replace the sums with another model's; scoring goes on while they are copied."""
        # Classes keep their positions, by which the engine remembers its recent predictions.
        with self._lock:
            order = list(self._engine.context.labels)
        order = order if set(order) <= set(merged.classes) else []
        engine = self._combined([merged], strict=True, order=order)._engine
        with self._lock:
            engine.succeed(self._engine)
            self._engine = engine

    def _combined(self, models: Iterable["Model"], strict: bool, order: Iterable[Any] = ()) -> Self:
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

    def checkpoint(self, shard: "Model") -> bytes:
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
            stored_type = MODELS[state["model"]]
            model_type: Any = cls if issubclass(cls, stored_type) else stored_type
            if not issubclass(model_type, cls):
                raise codec.ModelFormatError(
                    f"the bytes hold a model of type {stored_type.__name__}, not {cls.__name__}"
                )
            model: Self = model_type(**parameters.from_state(state["parameters"]))
            model._restore([state])
        except codec.ModelFormatError:
            raise
        except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError) as error:
            raise codec.ModelFormatError(f"the model is malformed: {error!r}") from error
        return model

    # What River and `copy` expect

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self).from_bytes, (self.to_bytes(),)

    @property
    def _multiclass(self) -> bool:
        return True

    @property
    def _raw_memory_usage(self) -> int:
        return len(self.to_bytes())


def merge_models(models: Iterable[Model]) -> Model:
    """Merge shards, with the first one's settings.

    Unlike `Model.merge`, this settles a feature that they read as different kinds: the kind with
    the most records wins, and `notes` says so.
    """
    shards = list(models)
    if not shards:
        raise ValueError("there are no models to merge")
    return shards[0]._combined(shards, strict=False)


def _sorted_positions(labels: list[Any]) -> list[int]:
    try:
        return sorted(range(len(labels)), key=labels.__getitem__)
    except TypeError:
        return sorted(range(len(labels)), key=lambda c: repr(labels[c]))


def _settings_of(model: Model) -> str:
    return f"{type(model).__name__}(features={model.features!r}, half_life={model.half_life!r})"
