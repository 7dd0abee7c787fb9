"""The per-record part of reading through confluent-kafka. Compiled."""

from typing import Any

from streamnb.kafka.interface import Batch, Part


def to_batches(messages: list[Any]) -> tuple[dict[Part, Batch], list[Any]]:
    """Split what `consume` returned into a batch per partition, and its events and errors."""
    batches: dict[Part, Batch] = {}
    events = []
    topic = partition = None
    offsets: list[int] = []
    keys: list[bytes | None] = []
    values: list[bytes | None] = []
    times: list[int] = []
    for message in messages:
        if message.error() is not None:
            events.append(message)
            continue
        if message.partition() != partition or message.topic() != topic:
            part = topic, partition = message.topic(), message.partition()
            if part not in batches:
                batches[part] = Batch(*part)
            batch = batches[part]
            offsets, keys, values, times = batch.offsets, batch.keys, batch.values, batch.times
        offsets.append(message.offset())
        keys.append(message.key())
        values.append(message.value())
        times.append(message.timestamp()[1])
    for batch in batches.values():
        batch.next_offset = batch.offsets[len(batch.offsets) - 1] + 1
    return batches, events
