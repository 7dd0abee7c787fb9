"""What the pipeline and the topic store need from Kafka, whichever client provides it."""

from abc import ABC, abstractmethod
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Protocol, Self

from streamnb.errors import StreamnbError
from streamnb.kafka.patience import Patience

Part = tuple[str, int]  # a topic and one of its partitions

BATCH_RECORDS = 2000


class KafkaProblem(StreamnbError):
    """The broker or the client refused something, and trying again cannot help."""


class OffsetGone(KafkaProblem):
    """A reader was sent to an offset that its partition does not hold."""

    def __init__(self, part: Part) -> None:
        super().__init__(f"{part[0]} partition {part[1]} does not hold the offset asked for")
        self.part = part


@dataclass(slots=True)
class Batch:
    """Consecutive records of one partition, as columns. `times` are in milliseconds.

    `next_offset` also passes transaction markers, so a batch may have no records.
    """

    topic: str
    partition: int
    next_offset: int = 0
    offsets: list[int] = field(default_factory=list)
    keys: list[bytes | None] = field(default_factory=list)
    values: list[bytes | None] = field(default_factory=list)
    times: list[int] = field(default_factory=list)

    def drop_before(self, offset: int) -> None:
        if count := bisect_left(self.offsets, offset):
            del self.offsets[:count], self.keys[:count], self.values[:count], self.times[:count]


@dataclass(frozen=True)
class Topic:
    name: str
    id: str
    partitions: int


class GroupListener(Protocol):
    """Called inside `Reader.poll`. That poll then returns no records."""

    def assigned(self, parts: list[Part]) -> None:
        """These partitions are ours. Nothing is read from them until `Reader.start`."""

    def revoked(self, lost: bool) -> None:
        """All partitions are being taken back; if `lost`, another member may have them already."""


class Reader(Protocol):
    """A member of a consumer group. It reads committed records only and never skips any."""

    def poll(self, timeout: float) -> list[Batch]:
        """Return what has arrived, waiting up to `timeout` seconds for the first record."""

    def start(self, offsets: Mapping[Part, int]) -> None:
        """Begin reading the whole assignment at these offsets."""

    def pause(self, part: Part) -> None: ...

    def resume(self, part: Part) -> None: ...

    def end(self, part: Part) -> int | None:
        """The partition's end as of the last fetch, at no cost. None before the first."""

    def commit(self, offsets: Mapping[Part, int]) -> None:
        """Start a commit. It may fail in silence, so the caller repeats it from time to time."""

    def close(self) -> None:
        """Finish the last commit and leave the group, without calling the listener."""


class Writer(Protocol):
    """A producer with a bounded queue, which retries for as long as its patience lasts."""

    def send(
        self,
        topic: str,
        keys: Sequence[bytes | None],
        values: Sequence[bytes | None],
        partition: int | None = None,
    ) -> None:
        """Queue records. With no `partition`, keys are hashed as Java's producer hashes them."""

    def flush(self) -> None:
        """Return once the broker has every record sent so far, or raise `KafkaProblem`."""

    def close(self) -> None: ...


class Cluster(ABC):
    """A connection. Each call waits out a broker outage for as long as `patience` allows."""

    patience: Patience

    @abstractmethod
    def id(self) -> str: ...

    @abstractmethod
    def topic(self, name: str) -> Topic | None:
        """Describe a topic without creating it."""

    @abstractmethod
    def topic_config(self, name: str) -> dict[str, str]: ...

    @abstractmethod
    def request_topic(self, name: str, partitions: int, config: Mapping[str, str]) -> None:
        """Ask for a topic to be created. It is no error if it exists."""

    @abstractmethod
    def starts(self, parts: Iterable[Part]) -> dict[Part, int]: ...

    @abstractmethod
    def ends(self, parts: Iterable[Part]) -> dict[Part, int]:
        """Where committed records end."""

    @abstractmethod
    def committed(self, group: str, parts: Iterable[Part]) -> dict[Part, int]: ...

    @abstractmethod
    def set_committed(self, group: str, offsets: Mapping[Part, int]) -> None:
        """Move the offsets of a group that has no members."""

    @abstractmethod
    def members(self, group: str) -> list[str]:
        """The client id of each member."""

    @abstractmethod
    def reader(
        self, group: str, client_id: str, topics: list[str], listener: GroupListener
    ) -> Reader: ...

    @abstractmethod
    def writer(self) -> Writer: ...

    @abstractmethod
    def append(
        self, part: Part, keys: Sequence[bytes], values: Sequence[bytes | None]
    ) -> list[int]:
        """Write records, wait until the broker has them, and return their offsets."""

    @abstractmethod
    def scan(self, part: Part, start: int, stop: int) -> Iterator[Batch]:
        """Read from `start` up to at least `stop`, outside any group. One scan at a time."""

    @abstractmethod
    def close(self) -> None: ...

    def ensure_topic(
        self, name: str, partitions: int, config: Mapping[str, str] | None = None
    ) -> Topic:
        topic = self.topic(name)
        if topic is None:
            self.request_topic(name, partitions, config or {})
            wait = self.patience.begin(f"create the topic {name}")
            while (topic := self.topic(name)) is None:
                wait.sleep(0.02)
        return topic

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
