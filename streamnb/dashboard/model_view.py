"""Questions put to the model from outside: what it has learned, and what it makes of a record."""

import threading
import time
from collections.abc import Callable
from typing import Any, Generic, TypeVar

from streamnb.dashboard.board import Board
from streamnb.dashboard.explanation import explain
from streamnb.events import Decoder
from streamnb.model import Model
from streamnb.settings import Settings

Made = TypeVar("Made")

REST_FACTOR = 100  # each result is kept this many times as long as it took to make
MOST_FEATURES_RANKED = 100
MOST_CLASSES_DRAWN = 40


class Untrained(Exception):
    """There is no model yet."""


class Rationed(Generic[Made]):
    """Something made from a model, and remade when that has changed, at 1% of a core at most."""

    def __init__(self, make: Callable[[Model], Made]) -> None:
        self._make = make
        self._lock = threading.Lock()
        self._source: tuple[Model, int] | None = None
        self._fresh_until = 0.0

    def of(self, model: Model) -> Made:
        with self._lock:
            source = model, model.records
            if source != self._source and time.monotonic() >= self._fresh_until:
                began = time.thread_time()
                self._made, self._source = self._make(model), source
                self._fresh_until = time.monotonic() + (time.thread_time() - began) * REST_FACTOR
            return self._made


class ModelView:
    """It answers from a copy, so no visitor holds the model's lock or enters its memory."""

    def __init__(self, board: Board, settings: Settings) -> None:
        self._board = board
        # A visitor's record is plain JSON, and must not make us call the Schema Registry.
        self._settings = settings.model_copy(update={"registry": None})
        self._copy = Rationed(self._prepare)
        self._description = Rationed(Model.describe)

    def predict(self, body: bytes) -> dict[str, Any]:
        """Raises ValueError for a record that the pipeline would refuse."""
        model = self._board.model
        if model is None:
            raise Untrained("there is no model yet")
        if model.records:
            model, decoder = self._copy.of(model)
        else:
            model, decoder = self._prepare(model)
        event_id, features, _ = decoder.decode(body)
        prediction = model.predict_one(features)
        return {
            "id": event_id,
            "prediction": prediction,
            "probabilities": model.predict_proba_one(features),
            "model": f"{model.fingerprint[:8]}-{model.records}",
            "explanation": explain(model, features, prediction),
        }

    def describe(self, feature: str | None) -> dict[str, Any]:
        """The features ranked, and the table of the named one, or else of the first."""
        model = self._board.model
        if model is None or not model.records:
            return {"records": 0, "ranking": [], "notes": []}
        whole = self._description.of(model)
        features, classes = whole["features"], whole["classes"]
        summary = {
            "model": whole["model"],
            "records": whole["records"],
            "classes": len(classes),
            "features": len(features),
            "notes": whole["notes"][:20],
            "ranking": [
                {key: each[key] for key in ("name", "kind", "information")}
                for each in features[:MOST_FEATURES_RANKED]
            ],
        }
        if features:
            table = next((each for each in features if each["name"] == feature), features[0])
            commonest = sorted(table["probabilities"], key=lambda name: -classes[name])
            rows = [
                {
                    "class": name,
                    "probabilities": table["probabilities"][name],
                    "mean": table.get("mean", {}).get(name),
                    "deviation": table.get("deviation", {}).get(name),
                }
                for name in sorted(commonest[:MOST_CLASSES_DRAWN])
            ]
            summary["table"] = {"name": table["name"], "values": table["values"], "rows": rows}
        return summary

    def _prepare(self, model: Model) -> tuple[Model, Decoder]:
        return model.settled(), Decoder.from_settings(self._settings, model)
