"""What differs between the three Kafka clients: their messages, and how a rebalance seeks."""

import asyncio
from collections.abc import Callable, Iterable
from typing import Any

from streamnb.errors import StreamnbError

Assign = Callable[[Iterable[int]], dict[int, int]]


def read(message: Any) -> tuple[str, int, int, int, Any] | None:
    """The topic, partition, offset, time in milliseconds and value; None if it is no record."""
    if not hasattr(message, "offset"):
        raise TypeError(f"expected a Kafka client's message, not {type(message).__name__}")
    if not callable(message.offset):
        return message.topic, message.partition, message.offset, message.timestamp, message.value
    if error := message.error():
        from confluent_kafka import KafkaError, KafkaException

        if error.code() == KafkaError._PARTITION_EOF:
            return None
        raise KafkaException(error)
    millis = message.timestamp()[1]
    return message.topic(), message.partition(), message.offset(), millis, message.value()


def subscribe(consumer: Any, topic: str, assign: Assign) -> None:
    packages = {kind.__module__.partition(".")[0] for kind in type(consumer).__mro__}
    if packages & {"confluent_kafka", "cimpl"}:
        _subscribe_confluent(consumer, topic, assign)
    elif "kafka" in packages:
        _subscribe_kafka_python(consumer, topic, assign)
    elif "aiokafka" in packages:
        _subscribe_aiokafka(consumer, topic, assign)
    else:
        raise TypeError(
            f"a {type(consumer).__name__} is not a consumer of confluent-kafka, kafka-python or "
            "aiokafka. With another client, call `assign` at each rebalance, and seek"
        )


def _subscribe_confluent(consumer: Any, topic: str, assign: Assign) -> None:
    from confluent_kafka import KafkaError, KafkaException, TopicPartition

    cooperative = False

    def assigned(consumer: Any, added: list[Any]) -> None:
        nonlocal cooperative
        # A cooperative rebalance names only the new partitions, and leaves the others assigned.
        kept = {each.partition for each in consumer.assignment()}
        offsets = assign(kept | {each.partition for each in added})
        places = [TopicPartition(topic, *place) for place in offsets.items()]
        if not cooperative:
            try:
                consumer.assign(places)
                return
            except KafkaException as error:
                if error.args[0].code() != KafkaError._STATE:
                    raise
                cooperative = True  # the client has no other way to tell
        consumer.incremental_assign([each for each in places if each.partition not in kept])
        for place in places:
            if place.partition in kept:
                consumer.seek(place)

    consumer.subscribe([topic], on_assign=assigned)


def _subscribe_kafka_python(consumer: Any, topic: str, assign: Assign) -> None:
    from kafka import ConsumerRebalanceListener, TopicPartition

    class Listener(ConsumerRebalanceListener):  # type: ignore[misc]
        def on_partitions_assigned(self, _: object) -> None:
            offsets = assign(each.partition for each in consumer.assignment())
            for partition, offset in offsets.items():
                consumer.seek(TopicPartition(topic, partition), offset)

        def on_partitions_revoked(self, _: object) -> None:
            pass

    _check_isolation(consumer.config["isolation_level"])
    consumer.subscribe([topic], listener=Listener())


def _subscribe_aiokafka(consumer: Any, topic: str, assign: Assign) -> None:
    from aiokafka import ConsumerRebalanceListener, TopicPartition

    class Listener(ConsumerRebalanceListener):  # type: ignore[misc]
        async def on_partitions_assigned(self, assigned: Iterable[Any]) -> None:
            # aiokafka fetches while this waits, and `assign` may take a while.
            consumer.pause(*assigned)
            offsets = await asyncio.to_thread(assign, [each.partition for each in assigned])
            for partition, offset in offsets.items():
                consumer.seek(TopicPartition(topic, partition), offset)
            consumer.resume(*assigned)

        def on_partitions_revoked(self, _: object) -> None:
            pass

    _check_isolation(consumer._isolation_level)
    consumer.subscribe([topic], listener=Listener())


def _check_isolation(level: object) -> None:
    if level != "read_committed":
        raise StreamnbError(
            "create the consumer with isolation_level='read_committed', or the records of "
            "aborted transactions would be learned"
        )
