"""Keeping up with the snapshots that other processes write."""

import logging
from collections.abc import Callable, Container
from dataclasses import replace

from streamnb.errors import StreamnbError
from streamnb.model import Model, merge_models
from streamnb.snapshots.format import Snapshot
from streamnb.snapshots.names import Name
from streamnb.snapshots.runs import Runs, members
from streamnb.snapshots.store import MissingShards, Store

log = logging.getLogger(__name__)


class MixedSettings(StreamnbError):
    """Shards were learned under different settings, as they are for a moment during a reset."""


class Follower:
    """The newest shard of each partition. A changed shard replaces its old self."""

    def __init__(self, store: Store, check: Callable[[Snapshot], None] = lambda _: None) -> None:
        self.store = store
        self._check = check
        self.names: dict[int, Name] = {}
        self.shards: dict[int, Model] = {}
        self.counts: dict[int, dict[str, int]] = {}
        self._listed: dict[int, Runs] = {}
        self._warning = ""

    @property
    def expected(self) -> set[int]:
        """The shards that these snapshots say are stored."""
        return members(self._listed.values())

    def refresh(self, ignore: Container[int] = ()) -> bool:
        """Read the snapshots that are new, but for these partitions. Tell if there were any."""

        def is_new(name: Name) -> bool:
            return name.partition not in ignore and name != self.names.get(name.partition)

        def restore(snapshot: Snapshot) -> tuple[Snapshot, Model]:
            self._check(snapshot)
            return replace(snapshot, model=b""), snapshot.shard()

        for partition in [each for each in self.names if each in ignore]:
            del self.names[partition], self.shards[partition]
            del self.counts[partition], self._listed[partition]
        changed = self.store.newest(restore, is_new)
        for partition, (snapshot, shard) in changed.items():
            self.names[partition], self.shards[partition] = snapshot.name, shard
            self.counts[partition], self._listed[partition] = snapshot.counts, snapshot.shards
        return bool(changed)

    def merged(self) -> Model:
        if not self.shards:
            raise StreamnbError(f"{self.store} holds no snapshots")
        if len({shard.fingerprint for shard in self.shards.values()}) > 1:
            raise MixedSettings(
                f"the shards in {self.store} were learned under different settings (model, "
                "features or half_life). `streamnb reset` starts them all afresh"
            )
        self._warn_if_incomplete()
        # The first one's scoring settings win, so let that be the one written last.
        order = sorted(self.shards, key=lambda partition: -self.names[partition].millis)
        return merge_models([self.shards[partition] for partition in order])

    def _warn_if_incomplete(self) -> None:
        try:
            if unread := self.expected - self.names.keys():
                self.store.check_whole(unread)
        except MissingShards as problem:
            if str(problem) != self._warning:
                self._warning = str(problem)
                log.warning("%s", problem)
