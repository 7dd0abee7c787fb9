from collections import deque
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from kafka import KafkaProducer
from kafka.errors import KafkaError

from streamnb.kafka.interface import KafkaProblem
from streamnb.kafka.python.config import PRODUCER, Config

# kafka-python's own queue has no limit.
QUEUE_BYTES = 16 << 20
RECORD_OVERHEAD_BYTES = 600


class PythonWriter:
    def __init__(self, config: Config) -> None:
        self._config = config
        self._producer = config.build(KafkaProducer, PRODUCER)
        self._topics: set[str] = set()
        self._unconfirmed: deque[tuple[str, list[Any], int]] = deque()  # topic, futures, bytes
        self._queued_bytes = 0

    def send(
        self,
        topic: str,
        keys: Sequence[bytes | None],
        values: Sequence[bytes | None],
        partition: int | None = None,
    ) -> None:
        self.submit(topic, keys, values, partition)

    def submit(
        self,
        topic: str,
        keys: Sequence[bytes | None],
        values: Sequence[bytes | None],
        partition: int | None,
    ) -> list[Any]:
        """`send`, returning each record's future."""
        if not keys:
            return []
        if topic not in self._topics:
            self._config.retry(f"write to {topic}", lambda: self._producer.partitions_for(topic))
            self._topics.add(topic)
        send = self._producer.send
        try:
            futures = [
                send(topic, value, key, None, partition)
                for key, value in zip(keys, values, strict=True)
            ]
        except (KafkaError, ValueError) as error:
            raise KafkaProblem(f"cannot write to {topic}: {error}") from None
        size = sum(map(len, filter(None, (*keys, *values)))) + len(keys) * RECORD_OVERHEAD_BYTES
        self._unconfirmed.append((topic, futures, size))
        self._queued_bytes += size
        while self._unconfirmed and (
            self._queued_bytes > QUEUE_BYTES or self._unconfirmed[0][1][-1].is_done
        ):
            self._confirm_oldest()
        return futures

    def flush(self) -> None:
        while self._unconfirmed:
            self._confirm_oldest()

    def close(self) -> None:
        with suppress(KafkaError):
            self._producer.close(timeout=0.2)

    def _confirm_oldest(self) -> None:
        topic, futures, size = self._unconfirmed[0]
        wait = self._config.patience.begin("deliver records to Kafka")
        for future in futures:
            while not future.is_done:
                with suppress(KafkaError):
                    self._producer.flush(timeout=0.5)  # which hides a failed delivery
                wait.check()
            if future.exception:
                # It stays first in the queue, so no later flush can report success.
                raise KafkaProblem(f"cannot write to {topic}: {future.exception}")
        self._unconfirmed.popleft()
        self._queued_bytes -= size
