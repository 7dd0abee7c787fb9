from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Future
from functools import cached_property
from typing import Any, TypeVar

from confluent_kafka import (
    OFFSET_BEGINNING,
    OFFSET_END,
    OFFSET_INVALID,
    Consumer,
    KafkaError,
    KafkaException,
    TopicCollection,
    TopicPartition,
)
from confluent_kafka.admin import (  # type: ignore[attr-defined]
    AdminClient,
    ConfigResource,
    NewTopic,
)

from streamnb.kafka.confluent.config import CONSUMER, Config
from streamnb.kafka.confluent.reader import ConfluentReader, batches_of, take, topic_partitions
from streamnb.kafka.confluent.writer import ConfluentWriter
from streamnb.kafka.interface import Batch, Cluster, GroupListener, KafkaProblem, Part, Topic
from streamnb.kafka.patience import Patience

Result = TypeVar("Result")

REQUEST_SECONDS = 5.0
TRANSIENT = {
    KafkaError._TIMED_OUT,
    KafkaError._TIMED_OUT_QUEUE,
    KafkaError._TRANSPORT,
    KafkaError._ALL_BROKERS_DOWN,
    KafkaError._RESOLVE,
    KafkaError._DESTROY_BROKER,
    KafkaError._WAIT_COORD,
    KafkaError._NOENT,
    KafkaError._UNKNOWN_PARTITION,
    KafkaError.UNKNOWN_TOPIC_OR_PART,  # a new topic takes a moment to reach every broker
    KafkaError.LEADER_NOT_AVAILABLE,
    KafkaError.NOT_LEADER_FOR_PARTITION,
    KafkaError.OFFSET_NOT_AVAILABLE,
    KafkaError.FENCED_LEADER_EPOCH,
    KafkaError.UNKNOWN_LEADER_EPOCH,
    KafkaError.REQUEST_TIMED_OUT,
    KafkaError.NOT_CONTROLLER,
    KafkaError.NOT_COORDINATOR,
    KafkaError.COORDINATOR_NOT_AVAILABLE,
    KafkaError.COORDINATOR_LOAD_IN_PROGRESS,
}


class ConfluentCluster(Cluster):
    def __init__(
        self, bootstrap: str, properties: Mapping[str, object], patience: Patience
    ) -> None:
        self.patience = patience
        self._config = Config(bootstrap, properties)
        self._admin = self._config.build(AdminClient, {})
        self._outsiders: dict[str, Consumer] = {}

    def id(self) -> str:
        wait = self.patience.begin(f"reach Kafka at {self._config.bootstrap}")
        while True:
            try:
                return str(self._admin.list_topics("__consumer_offsets", timeout=1).cluster_id)
            except KafkaException:
                self._admin.poll(0)
                wait.sleep(0.05, self._config.last_error)

    def topic(self, name: str) -> Topic | None:
        found = self._ask(
            f"look up the topic {name}",
            self._admin.describe_topics,
            TopicCollection([name]),
            allow=KafkaError.UNKNOWN_TOPIC_OR_PART,
        )
        return Topic(name, _hex(found[0].topic_id), len(found[0].partitions)) if found else None

    def topic_config(self, name: str) -> dict[str, str]:
        resource = ConfigResource(ConfigResource.Type.TOPIC, name)
        [entries] = self._ask(
            f"read the config of {name}", self._admin.describe_configs, [resource]
        )
        return {key: entry.value for key, entry in entries.items()}

    def request_topic(self, name: str, partitions: int, config: Mapping[str, str]) -> None:
        self._ask(
            f"create the topic {name}",
            self._admin.create_topics,
            [NewTopic(name, partitions, config=dict(config))],
            allow=KafkaError.TOPIC_ALREADY_EXISTS,
        )

    # Offsets go through consumers. In an outage, the admin client's versions of these requests
    # can fail an assertion inside librdkafka, which aborts the process.

    def starts(self, parts: Iterable[Part]) -> dict[Part, int]:
        return self._offsets(
            dict.fromkeys(parts, OFFSET_BEGINNING), self._scanner.offsets_for_times
        )

    def ends(self, parts: Iterable[Part]) -> dict[Part, int]:
        return self._offsets(dict.fromkeys(parts, OFFSET_END), self._scanner.offsets_for_times)

    def committed(self, group: str, parts: Iterable[Part]) -> dict[Part, int]:
        offsets = self._offsets(
            dict.fromkeys(parts, OFFSET_INVALID), self._outsider(group).committed
        )
        return {part: offset for part, offset in offsets.items() if offset >= 0}

    def set_committed(self, group: str, offsets: Mapping[Part, int]) -> None:
        consumer = self._outsider(group)
        self._offsets(offsets, lambda asked, _: consumer.commit(offsets=asked, asynchronous=False))

    def members(self, group: str) -> list[str]:
        found = self._ask(
            f"look up the group {group}",
            self._admin.describe_consumer_groups,
            [group],
            allow=KafkaError.GROUP_ID_NOT_FOUND,
        )
        return [member.client_id for description in found for member in description.members]

    def reader(
        self, group: str, client_id: str, topics: list[str], listener: GroupListener
    ) -> ConfluentReader:
        own = CONSUMER | {"group.id": group, "client.id": client_id}
        reader = ConfluentReader(self._config.build(Consumer, own), listener)
        self._join(reader, topics, listener)
        return reader

    def _join(self, reader: ConfluentReader, topics: list[str], listener: GroupListener) -> None:
        reader.subscribe(topics)

    def writer(self) -> ConfluentWriter:
        return ConfluentWriter(self._config, self.patience)

    def append(
        self, part: Part, keys: Sequence[bytes], values: Sequence[bytes | None]
    ) -> list[int]:
        self._appender.offsets = []
        self._appender.send(part[0], keys, values, part[1])
        self._appender.flush()
        return self._appender.offsets

    def scan(self, part: Part, start: int, stop: int) -> Iterator[Batch]:
        action = f"read {part[0]}"
        self._scanner.assign([TopicPartition(*part, start)])
        try:
            wait = self.patience.begin(action)
            while start < stop:
                for batch in batches_of(take(self._scanner, 0.2)):
                    start = batch.next_offset
                    yield batch
                    wait = self.patience.begin(action)
                wait.check(self._config.last_error)
        finally:
            self._scanner.unassign()

    def close(self) -> None:
        while self._outsiders:
            self._outsiders.popitem()[1].close()
        if "_appender" in vars(self):
            vars(self).pop("_appender").close()

    @cached_property
    def _appender(self) -> ConfluentWriter:
        return ConfluentWriter(self._config, self.patience, keep_offsets=True)

    @property
    def _scanner(self) -> Consumer:
        return self._outsider("streamnb")  # the client insists on some group

    def _outsider(self, group: str) -> Consumer:
        """A consumer that knows a group's offsets, and never joins it."""
        if group not in self._outsiders:
            own = CONSUMER | {"group.id": group, "fetch.wait.max.ms": 5}
            self._outsiders[group] = self._config.build(Consumer, own)
        return self._outsiders[group]

    def _offsets(
        self,
        asked: Mapping[Part, int],
        request: Callable[[list[TopicPartition], float], list[TopicPartition]],
    ) -> dict[Part, int]:
        def attempt() -> dict[Part, int]:
            found = request(topic_partitions(asked), REQUEST_SECONDS)
            for each in found:
                if each.error:
                    raise KafkaException(each.error)
            return {(each.topic, each.partition): each.offset for each in found}

        return self._retry(f"reach the offsets of {min(asked)[0]}", attempt) if asked else {}

    def _ask(
        self,
        action: str,
        request: Callable[..., Mapping[Any, Future[Any]]],
        argument: object,
        allow: int | None = None,
    ) -> list[Any]:
        """The results of an admin request, or none if it fails with the error `allow`."""

        def attempt() -> list[Any]:
            try:
                futures = request(argument, request_timeout=REQUEST_SECONDS)
                return [future.result() for future in futures.values()]
            except KafkaException as exception:
                if exception.args[0].code() == allow:
                    return []
                raise

        return self._retry(action, attempt)

    def _retry(self, action: str, attempt: Callable[[], Result]) -> Result:
        wait = self.patience.begin(action)
        while True:
            try:
                return attempt()
            except KafkaException as exception:
                error = exception.args[0]
                if error.code() not in TRANSIENT and not error.retriable():
                    raise KafkaProblem(f"cannot {action}: {error.str()}") from None
                self._admin.poll(0)
                wait.sleep(0.05, self._config.last_error or error.str())


def _hex(topic_id: Any) -> str:
    halves = topic_id.get_most_significant_bits(), topic_id.get_least_significant_bits()
    return "".join(f"{half % 2**64:016x}" for half in halves)
