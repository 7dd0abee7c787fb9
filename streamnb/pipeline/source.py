"""The topics that a pipeline reads, and the checks that they are still what they were."""

import time
from collections.abc import Iterable, Mapping

from streamnb.errors import StreamnbError
from streamnb.kafka.interface import Cluster, Part, Topic
from streamnb.settings import Settings
from streamnb.snapshots import Origin, state_topic

NEW_TOPIC_SECONDS = 1.0  # a topic that was just created takes a moment to reach every broker


def check_names(settings: Settings) -> None:
    """A topic with two roles would feed the pipeline its own output."""
    roles = {
        "--input": settings.input_topic,
        "--labels-topic": settings.labels_topic,
        "--output": settings.output_topic,
        "--dead-letters": settings.dead_letter_topic,
        "--state": state_topic(settings.state_place),
    }
    taken: dict[str, str] = {}
    for flag, topic in roles.items():
        if topic and taken.setdefault(topic, flag) != flag:
            raise StreamnbError(f"{taken[topic]} and {flag} both name the topic {topic}")


def existing_topic(cluster: Cluster, name: str, flag: str) -> Topic:
    deadline = time.monotonic() + NEW_TOPIC_SECONDS
    while (topic := cluster.topic(name)) is None:
        if time.monotonic() > deadline:
            raise StreamnbError(f"the topic {name} does not exist. Create it, or correct {flag}")
        time.sleep(0.1)
    return topic


class Source:
    """The topic of events, and that of late labels if there is one."""

    def __init__(self, cluster: Cluster, events: str, labels: str | None) -> None:
        self._cluster = cluster
        self.cluster_id = cluster.id()
        self.events = existing_topic(cluster, events, "--input")
        self.labels = existing_topic(cluster, labels, "--labels-topic") if labels else None
        self._check_partition_counts()

    @property
    def topics(self) -> list[str]:
        return [topic.name for topic in (self.events, self.labels) if topic]

    def origin(self, label: str) -> Origin:
        labels = (self.labels.name, self.labels.id) if self.labels else ("", "")
        return Origin(self.events.name, self.events.id, self.cluster_id, label, *labels)

    def parts(self, partitions: Iterable[int] | None = None) -> list[Part]:
        numbers = range(self.events.partitions) if partitions is None else partitions
        return [(topic, partition) for partition in numbers for topic in self.topics]

    def pair(self, offsets: Mapping[Part, int], partition: int) -> tuple[int, int]:
        """A partition's offset among the events, and among the labels."""
        labels = offsets[self.labels.name, partition] if self.labels else 0
        return offsets[self.events.name, partition], labels

    def verify(self) -> None:
        """Stop before a snapshot mixes the records of two topics that had the same name."""
        self.events = self._same(self.events)
        self.labels = self.labels and self._same(self.labels)
        self._check_partition_counts()

    def check_unread(
        self, committed: Mapping[Part, int], unsaved: Iterable[int], group: str, store: str
    ) -> None:
        """A group commits only after a snapshot, so a commit without one means lost state."""
        for partition in unsaved:
            if (self.events.name, partition) in committed:
                raise StreamnbError(
                    f"the group {group} has read {self.events.name} before, but {store} has no "
                    f"snapshot of partition {partition}. Give every member the same --state, or "
                    "use a new --group, or run `streamnb reset` to learn afresh"
                )

    def check_offsets(self, offsets: Mapping[Part, int], remedy: str) -> None:
        starts, ends = self._cluster.starts(offsets), self._cluster.ends(offsets)
        for (topic, partition), offset in offsets.items():
            start, end = starts[topic, partition], ends[topic, partition]
            if offset < start:
                raise StreamnbError(
                    f"offsets {offset} to {start - 1} of {topic} partition {partition} were "
                    "deleted before they were read, by retention or on purpose. "
                    f"Run `{remedy}` to go on without them"
                )
            if offset > end:
                raise StreamnbError(
                    f"{topic} partition {partition} ends at offset {end}, but {offset} had been "
                    f"reached: the broker has lost records. Run `{remedy}` to go on from its end"
                )

    def _same(self, known: Topic) -> Topic:
        topic = self._cluster.topic(known.name)
        if topic is None or topic.id != known.id:
            raise StreamnbError(
                f"the topic {known.name} was deleted{' and created again' if topic else ''} while "
                "in use. Run `streamnb reset` to learn afresh, or `streamnb reset --keep-model` "
                "to keep what was learned"
            )
        return topic

    def _check_partition_counts(self) -> None:
        if self.labels and self.labels.partitions != self.events.partitions:
            raise StreamnbError(
                f"{self.events.name} has {self.events.partitions} partitions and "
                f"{self.labels.name} has {self.labels.partitions}, so a label would not meet its "
                "event. Give both topics the same number"
            )
