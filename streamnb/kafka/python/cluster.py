from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any

from kafka import KafkaAdminClient, KafkaConsumer, OffsetSpec, TopicPartition, errors
from kafka.admin import ConfigResource

from streamnb.kafka.interface import Batch, Cluster, GroupListener, Part, Topic
from streamnb.kafka.patience import Patience
from streamnb.kafka.python.config import ADMIN, CONSUMER, Config
from streamnb.kafka.python.reader import PythonReader, commits, fetch
from streamnb.kafka.python.writer import PythonWriter


class PythonCluster(Cluster):
    def __init__(
        self, bootstrap: str, properties: Mapping[str, object], patience: Patience
    ) -> None:
        self.patience = patience
        self._config = Config(bootstrap, properties, patience)
        self._retry = self._config.retry
        self._admin = self._config.build(KafkaAdminClient, ADMIN)

    def id(self) -> str:
        return str(self._retry("describe the cluster", self._admin.describe_cluster)["cluster_id"])

    def topic(self, name: str) -> Topic | None:
        def look_up() -> Topic | None:
            [found] = self._admin.describe_topics([name])
            error = errors.for_code(found["error_code"])
            if error is errors.UnknownTopicOrPartitionError:
                return None
            _raise(error)
            return Topic(name, str(found["topic_id"]).replace("-", ""), len(found["partitions"]))

        return self._retry(f"look up the topic {name}", look_up)

    def topic_config(self, name: str) -> dict[str, str]:
        def read() -> dict[str, str]:
            resource = ConfigResource("topic", name)
            entries = self._admin.describe_configs([resource], config_filter="all")["topic"][name]
            if not entries:  # the client drops the broker's error
                raise errors.StaleMetadata("the topic is unknown, or its config is not ours to see")
            return {key: entry["value"] for key, entry in entries.items()}

        return self._retry(f"read the config of {name}", read)

    def request_topic(self, name: str, partitions: int, config: Mapping[str, str]) -> None:
        def create() -> None:
            with suppress(errors.TopicAlreadyExistsError):
                self._admin.create_topics({name: {"num_partitions": partitions, "configs": config}})

        self._retry(f"create the topic {name}", create)

    def starts(self, parts: Iterable[Part]) -> dict[Part, int]:
        return self._offsets(list(parts), OffsetSpec.EARLIEST)

    def ends(self, parts: Iterable[Part]) -> dict[Part, int]:
        return self._offsets(list(parts), OffsetSpec.LATEST)

    def committed(self, group: str, parts: Iterable[Part]) -> dict[Part, int]:
        found = self._retry(
            f"read the offsets of the group {group}", lambda: self._admin.list_group_offsets(group)
        )
        offsets = {tuple(part): at.offset for part, at in found[group].items()}
        return {part: offsets[part] for part in parts if offsets.get(part, -1) >= 0}

    def set_committed(self, group: str, offsets: Mapping[Part, int]) -> None:
        def move() -> None:
            for error in self._admin.alter_group_offsets(group, commits(offsets)).values():
                _raise(error)

        self._retry(f"move the offsets of the group {group}", move)

    def members(self, group: str) -> list[str]:
        found = self._retry(
            f"look up the group {group}", lambda: self._admin.describe_groups([group])
        )
        return [member["client_id"] for member in found[group]["members"]]

    def reader(
        self, group: str, client_id: str, topics: list[str], listener: GroupListener
    ) -> PythonReader:
        own = CONSUMER | {"group_id": group, "client_id": client_id}
        return PythonReader(self._config.build(KafkaConsumer, own), topics, listener, self.patience)

    def writer(self) -> PythonWriter:
        return PythonWriter(self._config)

    def append(
        self, part: Part, keys: Sequence[bytes], values: Sequence[bytes | None]
    ) -> list[int]:
        futures = self._appender.submit(part[0], keys, values, part[1])
        self._appender.flush()
        return [future.value.offset for future in futures]

    def scan(self, part: Part, start: int, stop: int) -> Iterator[Batch]:
        action, partition = f"read {part[0]}", TopicPartition(*part)
        self._scanner.assign([partition])
        self._scanner.seek(partition, start)
        positions = {partition: start}
        wait = self.patience.begin(action)
        while positions[partition] < stop:
            for batch in fetch(self._scanner, 0.05, positions):
                yield batch
                wait = self.patience.begin(action)
            wait.check()

    def close(self) -> None:
        for name in ("_scanner", "_appender", "_admin"):
            if name in vars(self):
                vars(self).pop(name).close()

    @cached_property
    def _appender(self) -> PythonWriter:
        return PythonWriter(self._config)

    @cached_property
    def _scanner(self) -> Any:
        return self._config.build(KafkaConsumer, CONSUMER | {"fetch_max_wait_ms": 5})

    def _offsets(self, parts: list[Part], which: Any) -> dict[Part, int]:
        if not parts:
            return {}
        asked = {TopicPartition(*part): which for part in parts}
        found = self._retry(
            f"read the offsets of {parts[0][0]}",
            lambda: self._admin.list_partition_offsets(asked, "read_committed"),
        )
        return {tuple(part): at.offset for part, at in found.items()}


def _raise(error: Any) -> None:
    if error is not errors.NoError:
        raise error()
