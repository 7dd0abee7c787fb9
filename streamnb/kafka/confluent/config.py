"""librdkafka's settings for each of our clients."""

import logging
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

from confluent_kafka import KafkaError, KafkaException

from streamnb.kafka.interface import KafkaProblem
from streamnb.kafka.properties import HEARTBEAT_MS, SESSION_TIMEOUT_MS, dotted

log = logging.getLogger("streamnb.kafka.librdkafka")
Client = TypeVar("Client")

COMMON = {
    "client.id": "streamnb",
    "allow.auto.create.topics": False,
    "reconnect.backoff.ms": 20,  # half of it also passes between a client's first connections
    "reconnect.backoff.max.ms": 1000,
    "socket.nagle.disable": True,
    "enable.metrics.push": False,
    "log_level": 2,  # failures reach `error_cb`, and are reported once, by whoever waits
}
CONSUMER = {
    "enable.auto.commit": False,
    "enable.auto.offset.store": False,
    "enable.partition.eof": True,
    "auto.offset.reset": "error",
    "isolation.level": "read_committed",
    "partition.assignment.strategy": "range",
    "session.timeout.ms": SESSION_TIMEOUT_MS,
    "heartbeat.interval.ms": HEARTBEAT_MS,
    "fetch.wait.max.ms": 100,
    "fetch.queue.backoff.ms": 5,
    "fetch.error.backoff.ms": 100,
    "fetch.max.bytes": 4 << 20,
    "queued.min.messages": 20_000,
    "queued.max.messages.kbytes": 16 << 10,
}
PRODUCER = {
    "enable.idempotence": True,
    "message.timeout.ms": 0,
    "partitioner": "murmur2_random",
    "linger.ms": 5,
    "queue.buffering.max.messages": 50_000,
    "queue.buffering.max.kbytes": 16 << 10,
}


class Config:
    """Builds clients, and remembers the last connection error that any of them reported."""

    def __init__(self, bootstrap: str, properties: Mapping[str, object]) -> None:
        self.bootstrap = bootstrap
        self.last_error = ""
        self._properties = dotted(properties)

    def build(self, kind: Callable[[dict[str, Any]], Client], own: Mapping[str, Any]) -> Client:
        config = {
            **COMMON,
            **own,
            **self._properties,
            "bootstrap.servers": self.bootstrap,
            "error_cb": self._remember,
            "logger": log,
        }
        try:
            return kind(config)
        except KafkaException as error:
            raise KafkaProblem(f"bad Kafka property: {error.args[0].str()}") from None

    def _remember(self, error: KafkaError) -> None:
        if error.fatal():
            raise KafkaProblem(f"the Kafka client failed: {error.str()}")
        if error.code() != KafkaError._ALL_BROKERS_DOWN:
            self.last_error = error.str()
