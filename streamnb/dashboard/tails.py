"""Following the end of a topic from outside any group, without ever falling behind it."""

from collections.abc import Iterator
from contextlib import suppress
from math import ceil
from typing import NamedTuple

from streamnb.kafka.interface import Cluster, OffsetGone, Part


class Record(NamedTuple):
    offset: int
    key: bytes | None
    value: bytes
    time: float


class Tail:
    """A topic that does not exist is empty. What it holds at first counts as new."""

    def __init__(self, cluster: Cluster, topic: str) -> None:
        self.topic = topic
        self.ends: dict[Part, int] = {}
        self._cluster = cluster
        self._new: dict[Part, range] = {}

    def advance(self) -> int:
        """Move to the present end, and tell how many offsets that passed."""
        topic = self._cluster.topic(self.topic)
        ends = self._cluster.ends(
            [(self.topic, p) for p in range(topic.partitions if topic else 0)]
        )
        # An end that has moved back belongs to a new topic of the same name.
        unknown = [part for part, end in ends.items() if self.ends.get(part, end + 1) > end]
        starts = self.ends | self._cluster.starts(unknown)
        self._new = {part: range(starts[part], end) for part, end in ends.items()}
        self.ends = ends
        return sum(map(len, self._new.values()))

    def newest(self, most: int) -> Iterator[tuple[int, list[Record]]]:
        """Of the records just passed, about `most`: the same share of each partition."""
        share = min(1.0, most / max(1, sum(map(len, self._new.values()))))
        for (_, partition), offsets in self._new.items():
            start = offsets.stop - ceil(len(offsets) * share)
            if records := self.read(partition, start, offsets.stop):
                yield partition, records

    def read(self, partition: int, start: int, stop: int) -> list[Record]:
        records: list[Record] = []
        stop = min(stop, self.ends.get((self.topic, partition), 0))
        if 0 <= start < stop:
            with suppress(OffsetGone):
                for batch in self._cluster.scan((self.topic, partition), start, stop):
                    columns = batch.offsets, batch.keys, batch.values, batch.times
                    records += [
                        Record(offset, key, value, millis / 1000)
                        for offset, key, value, millis in zip(*columns, strict=True)
                        if offset < stop and value is not None
                    ]
        return records
