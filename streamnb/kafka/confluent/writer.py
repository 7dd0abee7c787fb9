from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from confluent_kafka import KafkaError, KafkaException, Producer

from streamnb.kafka.confluent.columns import produce_from
from streamnb.kafka.confluent.config import PRODUCER, Config
from streamnb.kafka.interface import KafkaProblem
from streamnb.kafka.patience import Patience

ANY_PARTITION = -1


class ConfluentWriter:
    def __init__(self, config: Config, patience: Patience, keep_offsets: bool = False) -> None:
        self.offsets: list[int] = []  # of delivered records, if `keep_offsets`
        self._config = config
        self._patience = patience
        self._failure = ""
        self._topics: set[str] = set()
        own = {"on_delivery": self._delivered, "delivery.report.only.error": not keep_offsets}
        self._producer = config.build(Producer, PRODUCER | own)

    def send(
        self,
        topic: str,
        keys: Sequence[bytes | None],
        values: Sequence[bytes | None],
        partition: int | None = None,
    ) -> None:
        if topic not in self._topics:
            self._warm_up(topic)
        produce = self._producer.produce
        target = ANY_PARTITION if partition is None else partition
        sent = 0
        try:
            while (sent := produce_from(sent, produce, topic, keys, values, target)) < len(values):
                self._drain(len(self._producer) // 2)
        except KafkaException as error:
            raise KafkaProblem(f"cannot write to {topic}: {error.args[0].str()}") from None
        self._producer.poll(0)
        self._raise_failure()

    def flush(self) -> None:
        wait = self._patience.begin("deliver records to Kafka")
        while self._producer.flush(0.5):
            wait.check(self._config.last_error)
        self._raise_failure()

    def close(self) -> None:
        self._producer.purge()
        self._producer.poll(0)

    def _warm_up(self, topic: str) -> None:
        # Left alone, the client gets its producer id from a timer, half a second after it starts.
        # It also asks after metadata from any broker but the first, hence two requests.
        self._topics.add(topic)
        with suppress(KafkaException):
            for _ in range(2):
                self._producer.list_topics(topic, timeout=0.5)

    def _drain(self, down_to: int) -> None:
        wait = self._patience.begin("deliver records to Kafka")
        while len(self._producer) > down_to:
            self._producer.poll(0.1)
            wait.check(self._config.last_error)

    def _delivered(self, error: KafkaError | None, message: Any) -> None:
        if error is None:
            self.offsets.append(message.offset())
        elif not self._failure:
            self._failure = f"cannot write to {message.topic()}: {error.str()}"

    def _raise_failure(self) -> None:
        # Never cleared: after one lost record, no later flush may report success.
        if self._failure:
            raise KafkaProblem(self._failure)
