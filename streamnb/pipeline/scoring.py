"""How `score` keeps its place, in its group's offsets, and its model, by following snapshots."""

import logging
import threading
import time
from collections.abc import Collection

from streamnb.errors import StreamnbError
from streamnb.kafka.interface import Cluster
from streamnb.model import Model
from streamnb.pipeline.model_file import read_model
from streamnb.pipeline.shard import Cursor
from streamnb.pipeline.source import Source
from streamnb.settings import Settings
from streamnb.snapshots import Follower, open_store
from streamnb.snapshots.follower import MixedSettings

log = logging.getLogger(__name__)

FOLLOW_SECONDS = 1.0
FIRST_MODEL_SECONDS = 15.0  # with --exit-at-end; a learner's first snapshot is due in 10
SCORING_SETTINGS = {"alpha", "var_prior", "priors", "costs", "threshold"}


class Scoring:
    remedy = "streamnb reset --scorers"

    def __init__(self, settings: Settings, cluster: Cluster, source: Source) -> None:
        self.group = settings.scorer_group
        self.cursors: dict[int, Cursor] = {}
        self.snapshot_time: float | None = None
        self._settings = settings
        self._cluster = cluster
        self._source = source
        self._failure: Exception | None = None
        self._closed = threading.Event()
        self._thread: threading.Thread | None = None
        if settings.model_file:
            self.serving = self._with_own_settings(read_model(settings.model_file))
            return
        follower = Follower(open_store(settings.state_place, cluster))
        self.serving = settings.new_model()
        self._await_first_model(follower)
        self._thread = threading.Thread(target=self._follow, args=(follower,), daemon=True)
        self._thread.start()

    def claim(self, partitions: Collection[int]) -> None:
        parts = self._source.parts(partitions)
        offsets = self._cluster.starts(parts) | self._cluster.committed(self.group, parts)
        self.cursors = {p: Cursor(partition=p, offset=offsets[topic, p]) for topic, p in parts}

    def release(self) -> None:
        self.cursors = {}

    def save(self) -> bool:
        return True

    def refresh(self) -> None:
        if self._failure:
            raise self._failure

    def close(self) -> None:
        self._closed.set()
        if self._thread:
            self._thread.join(timeout=2)

    def _await_first_model(self, follower: Follower) -> None:
        """An empty model would use up the input on predictions of null."""
        began = time.monotonic()
        self._swap(follower)
        if not self.serving.records:
            log.info("waiting for a learner to write a model to %s", follower.store)
        while not (self.serving.records or self._cluster.patience.stopping):
            if self._settings.exit_at_end and time.monotonic() - began > FIRST_MODEL_SECONDS:
                missing = "trained model" if follower.names else "snapshots"
                raise StreamnbError(
                    f"{follower.store} holds no {missing} to score with. Run `streamnb learn` "
                    "first, with the same --group and --state; or pass --model-file"
                )
            time.sleep(0.1)
            self._swap(follower)

    def _follow(self, follower: Follower) -> None:
        """On its own thread, so that scoring never waits for a snapshot to be read."""
        try:
            while not self._closed.wait(min(FOLLOW_SECONDS, self._settings.snapshot_every)):
                try:
                    self._swap(follower)
                except MixedSettings as problem:
                    log.warning("keeping the present model, as %s", problem)
        except Exception as error:  # raised by `refresh`, on the loop's thread
            self._failure = error

    def _swap(self, follower: Follower) -> None:
        if follower.refresh():
            self.serving = self._with_own_settings(follower.merged())
            self.snapshot_time = max(name.time for name in follower.names.values())

    def _with_own_settings(self, model: Model) -> Model:
        """The learner's settings hold, but for the scoring settings that this scorer was given."""
        given = SCORING_SETTINGS & self._settings.model_fields_set
        if not given:
            return model
        own: Model = model.clone({name: getattr(self._settings, name) for name in given})
        own.adopt(model)
        return own
