"""Finding, verifying, saving and pruning snapshots, wherever they are kept."""

import logging
from collections.abc import Callable, Collection, Iterable, Mapping
from typing import TypeVar

from streamnb.errors import StreamnbError
from streamnb.snapshots.blobs import Blobs
from streamnb.snapshots.format import Damaged, Snapshot
from streamnb.snapshots.names import SEED, WAITING, Name, by_partition, parse, shard_title
from streamnb.snapshots.retention import KEEP_DAYS, expendable

log = logging.getLogger(__name__)
Restored = TypeVar("Restored")


class MissingShards(StreamnbError):
    """A shard that other snapshots list has no snapshot of its own."""


class Store:
    """Snapshots are full, immutable and uniquely named, so writers need no lock between them."""

    def __init__(self, blobs: Blobs, keep_days: float = KEEP_DAYS) -> None:
        self.blobs = blobs
        self._keep_days = keep_days
        self._damaged: dict[Name, str] = {}
        self._parsed: dict[str, Name | None] = {}

    def __str__(self) -> str:
        return str(self.blobs)

    def names(self) -> list[Name]:
        known = self._parsed
        self._parsed = {text: known.get(text) or parse(text) for text in self.blobs.names()}
        return [name for name in self._parsed.values() if name]

    def heads(self, names: Iterable[Name]) -> dict[int, Name]:
        """Each partition's newest snapshot that is not known to be damaged."""
        heads = {}
        for partition, own in by_partition(names).items():
            # Falling back to another epoch would undo a reset or a rollback.
            usable = [n for n in own if n.epoch == own[-1].epoch and n not in self._damaged]
            if not usable:
                shard = shard_title(partition)
                raise StreamnbError(
                    f"{self} has no sound snapshot of {shard}: {self._damaged[own[-1]]}. Restore "
                    "a backup, or learn again from the start with `streamnb reset`"
                )
            heads[partition] = usable[-1]
        return heads

    def check_whole(self, expected: Iterable[int]) -> None:
        """Raise unless each of these shards, which some snapshots list, has a snapshot."""
        if missing := sorted(set(expected) - by_partition(self.names()).keys()):
            reseed = "pass the same --model-file again, or " if missing == [SEED] else ""
            raise MissingShards(
                f"{self} has lost every snapshot of {', '.join(map(shard_title, missing))}, so "
                f"the model is incomplete. Restore a backup, or {reseed}run "
                "`streamnb reset --keep-model` to go on with what is left"
            )

    def newest(
        self,
        restore: Callable[[Snapshot], Restored],
        wanted: Callable[[Name], bool] = lambda name: True,
    ) -> dict[int, Restored]:
        """Restore each partition's newest sound snapshot, if its name is `wanted`.

        `restore` may raise `Damaged`, to be given the snapshot before.
        """
        restored: dict[int, Restored] = {}
        failed: dict[Name, str] = {}
        while True:
            names = self.names()
            # A snapshot that is no longer listed was pruned while we read it, and is not damaged.
            for name in failed.keys() & set(names):
                self._damaged[name] = failed[name]
                log.warning("passing over a damaged snapshot in %s: %s", self, failed[name])
            failed = {}
            heads = [n for p, n in self.heads(names).items() if p not in restored and wanted(n)]
            data = self.blobs.get(map(str, heads))
            for name in heads:
                try:
                    snapshot = Snapshot.from_bytes(name, data.pop(str(name), b""))
                    restored[name.partition] = restore(snapshot)
                except Damaged as error:
                    failed[name] = str(error)
            if not failed:
                return restored

    def read(self, name: Name) -> Snapshot:
        return Snapshot.from_bytes(name, self.blobs.get([str(name)]).get(str(name), b""))

    def save(
        self, snapshots: Iterable[Snapshot], segments: Iterable[Mapping[str, bytes]] = ()
    ) -> None:
        """Store the segments, and only then the snapshots that refer to them."""
        for group in segments:
            self.blobs.put(group)
        self.blobs.put({str(snapshot.name): snapshot.to_bytes() for snapshot in snapshots})

    def prune(
        self, names: Collection[Name], pairs: Iterable[tuple[Snapshot, Snapshot]], now: float
    ) -> None:
        """Delete what lies below each pair of a sound snapshot and its just-saved successor."""
        snapshots, segments = by_partition(names), by_partition(names, WAITING)
        doomed = []
        for previous, latest in pairs:
            floor, own = previous.name, snapshots.get(latest.name.partition, [])
            doomed += expendable([n for n in own if n < floor], now, self._keep_days)
            # Only the two newest snapshots keep their segments, and only their writer knows which.
            if all(n <= floor or n == latest.name or n in self._damaged for n in own):
                used = previous.segments | latest.segments
                doomed += [
                    segment
                    for segment in segments.get(floor.partition, [])
                    if segment[:3] <= floor[:3] and str(segment) not in used
                ]
        self.blobs.delete(map(str, doomed))
