"""A broker inside this process, for the demo: librdkafka's mock cluster.

It keeps 5 MiB of each partition, never compacts and has no admin API, so it is for show only.
"""

from confluent_kafka import Producer

from streamnb.kafka.confluent.cluster import ConfluentCluster
from streamnb.kafka.confluent.reader import ConfluentReader
from streamnb.kafka.interface import GroupListener, Topic
from streamnb.kafka.patience import Patience

SECONDS = 10


class EmbeddedCluster(ConfluentCluster):
    """Any topic exists, with four partitions, once it is asked about."""

    def __init__(self, patience: Patience) -> None:
        # The broker lives as long as the client that started it.
        self._host = Producer({"test.mock.num.brokers": 1, "log_level": 2})
        [broker] = self._host.list_topics(timeout=SECONDS).brokers.values()
        self.bootstrap = f"{broker.host}:{broker.port}"
        # The mock answers a fetch only when its wait is over, even if records have come.
        super().__init__(self.bootstrap, {"fetch.wait.max.ms": 10}, patience)

    def topic(self, name: str) -> Topic:
        return Topic(name, "", len(self._host.list_topics(name, SECONDS).topics[name].partitions))

    def members(self, group: str) -> list[str]:
        return []

    def _join(self, reader: ConfluentReader, topics: list[str], listener: GroupListener) -> None:
        """The demo has one member, so it need not sit out the mock's three-second rebalance."""
        listener.assigned(
            [(name, p) for name in topics for p in range(self.topic(name).partitions)]
        )
