"""The per-record parts of reading and writing through confluent-kafka. Compiled."""

from collections.abc import Callable
from typing import Any

from confluent_kafka import Message

from streamnb.kafka.interface import Batch, Part


def to_batches(messages: list[Any]) -> tuple[dict[Part, Batch], list[Any]]:
    """Split what `consume` returned into a batch per partition, and its events and errors."""
    batches: dict[Part, Batch] = {}
    events = []
    topic = partition = None
    offsets: list[Any] = []
    keys: list[bytes | None] = []
    values: list[bytes | None] = []
    times: list[int] = []
    # Looking each method up for each record would cost more than calling it.
    error_of, topic_of, partition_of = Message.error, Message.topic, Message.partition
    offset_of, key_of, value_of = Message.offset, Message.key, Message.value
    time_of = Message.timestamp
    for message in messages:
        if error_of(message) is not None:
            events.append(message)
            continue
        if partition_of(message) != partition or topic_of(message) != topic:
            part = topic, partition = message.topic(), message.partition()
            if part not in batches:
                batches[part] = Batch(*part)
            batch = batches[part]
            offsets, keys, values, times = batch.offsets, batch.keys, batch.values, batch.times
        offsets.append(offset_of(message))
        keys.append(key_of(message))
        values.append(value_of(message))
        times.append(time_of(message)[1])
    for batch in batches.values():
        batch.next_offset = batch.offsets[len(batch.offsets) - 1] + 1
    return batches, events


def produce_from(
    start: int, produce: Callable[..., None], topic: str, keys: Any, values: Any, partition: int
) -> int:
    """Queue records from that place on, until the queue is full. Gives the place reached."""
    if len(keys) != len(values):
        raise ValueError("each value needs a key, or None")
    place = start
    try:
        for place in range(start, len(values)):
            produce(topic, values[place], keys[place], partition)
    except BufferError:
        return place
    return len(values)
