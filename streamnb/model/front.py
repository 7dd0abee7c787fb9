"""The methods for single records: compiled down to the lock, since each call is this short."""

import threading
from collections.abc import Mapping
from typing import Any

from streamnb.model import uncompiled
from streamnb.model.engine import Engine

try:
    import cython
except ImportError:
    globals()["cython"] = uncompiled


class Lock:
    """Compiled, this is Cython's own mutex, which costs a tenth of `threading.Lock`."""

    def __init__(self) -> None:
        if not cython.compiled:
            self.mutex = threading.Lock()

    def __enter__(self) -> None:
        self.mutex.acquire()

    def __exit__(self, *error: object) -> None:
        self.mutex.release()


class Front:
    def __init__(self, engine: Engine) -> None:
        self._lock = Lock()
        self._engine = engine

    def learn_one(
        self, x: Mapping[Any, Any], y: Any, w: float = 1.0, t: float | None = None
    ) -> None:
        """Learn a record of weight `w`, at time `t`. A ValueError leaves the model as it was."""
        with self._lock.mutex:
            self._engine.learn(x, y, w, t, None)

    def learn_with(
        self, shard: "Front", x: Mapping[Any, Any], y: Any, t: float | None = None
    ) -> None:
        """Learn a record into this model and into one of its shards: both, or neither."""
        if shard is None or shard is self:
            raise ValueError("the shard must be another model, from new_shard()")
        with self._lock.mutex, shard._lock.mutex:
            self._engine.learn(x, y, 1.0, t, shard._engine.sums)

    def predict_one(self, x: Mapping[Any, Any], **_: Any) -> Any:
        """The predicted class; None before any learning."""
        with self._lock.mutex:
            return self._engine.predict(x)

    def predict_proba_one(self, x: Mapping[Any, Any], **_: Any) -> dict[Any, float]:
        """Each class's probability; empty before any learning."""
        with self._lock.mutex:
            return self._engine.predict_proba(x)

    def classify_one(self, x: Mapping[Any, Any]) -> tuple[Any, dict[Any, float]]:
        """The predicted class and the probabilities of the next record in a stream."""
        with self._lock.mutex:
            return self._engine.classify(x)
