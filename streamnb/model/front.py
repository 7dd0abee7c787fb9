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
    """Compiled code holds the GIL between calls, so there it is enough to count the threads that
    want the lock. Only a second one waits, at the `gate`, which the first opens as it leaves.
    """

    def __init__(self) -> None:
        self.threads = 0
        if cython.compiled:
            self.gate.acquire()
        else:
            self.gate: Any = threading.Lock()

    def acquire(self) -> None:
        self.threads += 1
        if self.threads > 1 or not cython.compiled:
            self.gate.acquire()

    def release(self) -> None:
        self.threads -= 1
        if self.threads > 0 or not cython.compiled:
            self.gate.release()

    def __enter__(self) -> None:
        self.acquire()

    def __exit__(self, *error: object) -> None:
        self.release()


class Front:
    def __init__(self, engine: Engine) -> None:
        self._lock = Lock()
        self._engine = engine

    def learn_one(
        self, x: Mapping[Any, Any], y: Any, w: float = 1.0, t: float | None = None
    ) -> None:
        """Learn a record of weight `w`, at time `t`. A ValueError leaves the model as it was."""
        self._lock.acquire()
        try:
            self._engine.learn(x, y, w, t, None)
        finally:
            self._lock.release()

    def learn_with(
        self, shard: "Front", x: Mapping[Any, Any], y: Any, t: float | None = None
    ) -> None:
        """Learn a record into this model and into one of its shards: both, or neither."""
        if shard is None or shard is self:
            raise ValueError("the shard must be another model, from new_shard()")
        self._lock.acquire()
        shard._lock.acquire()
        try:
            self._engine.learn(x, y, 1.0, t, shard._engine.sums)
        finally:
            shard._lock.release()
            self._lock.release()

    def predict_one(self, x: Mapping[Any, Any], **_: Any) -> Any:
        """The predicted class; None before any learning."""
        self._lock.acquire()
        try:
            return self._engine.predict(x)
        finally:
            self._lock.release()

    def predict_proba_one(self, x: Mapping[Any, Any], **_: Any) -> dict[Any, float]:
        """Each class's probability; empty before any learning."""
        self._lock.acquire()
        try:
            return self._engine.predict_proba(x)
        finally:
            self._lock.release()

    def classify_one(self, x: Mapping[Any, Any]) -> tuple[Any, dict[Any, float]]:
        """The predicted class and the probabilities of the next record in a stream."""
        self._lock.acquire()
        try:
            return self._engine.classify(x)
        finally:
            self._lock.release()
