"""Keeping up with the snapshots that other processes write."""

from collections.abc import Callable, Container

from streamnb.errors import StreamnbError
from streamnb.model import Model, merge_models
from streamnb.snapshots.format import Snapshot
from streamnb.snapshots.names import Name
from streamnb.snapshots.store import Store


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

    def refresh(self, ignore: Container[int] = ()) -> bool:
        """Read the snapshots that are new, but for these partitions. Tell if there were any."""

        def is_new(name: Name) -> bool:
            return name.partition not in ignore and name != self.names.get(name.partition)

        def restore(snapshot: Snapshot) -> tuple[Name, Model, dict[str, int]]:
            self._check(snapshot)
            return snapshot.name, snapshot.shard(), snapshot.counts

        for partition in [each for each in self.names if each in ignore]:
            del self.names[partition], self.shards[partition], self.counts[partition]
        changed = self.store.newest(restore, is_new)
        for partition, restored in changed.items():
            self.names[partition], self.shards[partition], self.counts[partition] = restored
        return bool(changed)

    def merged(self) -> Model:
        if not self.shards:
            raise StreamnbError(f"{self.store} holds no snapshots")
        if len({shard.fingerprint for shard in self.shards.values()}) > 1:
            raise MixedSettings(
                f"the shards in {self.store} were learned under different settings (model, "
                "features or half_life). `streamnb reset` starts them all afresh"
            )
        # The first one's scoring settings win, so let that be the one written last.
        order = sorted(self.shards, key=lambda partition: -self.names[partition].millis)
        return merge_models([self.shards[partition] for partition in order])
