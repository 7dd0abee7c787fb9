"""The model inside a plain kafka-python loop: score each event, then learn from it.

    python consumers/kafka_python_loop.py BOOTSTRAP INPUT OUTPUT STATE_FILE

One process reads every partition, and stops when the input has been quiet for a few seconds. The
model and its offsets are saved as one file, so after any crash each event is learned exactly once.
"""

import json
import os
import sys
from pathlib import Path

from kafka import KafkaConsumer, KafkaProducer, TopicPartition

from streamnb import NaiveBayes
from streamnb.events import Decoder

QUIET_MS = 3000


def restore(state: Path) -> tuple[NaiveBayes, dict[str, int]]:
    if not state.exists():
        return NaiveBayes(), {}
    offsets, _, model = state.read_bytes().partition(b"\n")
    return NaiveBayes.from_bytes(model), json.loads(offsets)


def save(state: Path, model: NaiveBayes, offsets: dict[str, int]) -> None:
    partial = state.with_name(f"{state.name}.partial")
    with open(partial, "wb") as file:
        file.write(json.dumps(offsets).encode() + b"\n" + model.to_bytes())
        file.flush()
        os.fsync(file.fileno())
    partial.replace(state)


def main(bootstrap: str, topic: str, output: str, state: Path) -> None:
    model, offsets = restore(state)
    decoder = Decoder(label="label", id="id")
    producer = KafkaProducer(bootstrap_servers=bootstrap, linger_ms=5)
    consumer = KafkaConsumer(
        bootstrap_servers=bootstrap,
        isolation_level="read_committed",
        auto_offset_reset="none",  # stop, rather than skip, if retention has passed our offset
        max_poll_records=5000,
    )
    partitions = [TopicPartition(topic, number) for number in consumer.partitions_for_topic(topic)]
    if not partitions:
        sys.exit(f"the topic {topic} does not exist")
    consumer.assign(partitions)
    for partition, start in consumer.beginning_offsets(partitions).items():
        consumer.seek(partition, offsets.get(str(partition.partition), start))

    while batches := consumer.poll(timeout_ms=QUIET_MS):
        deliveries = []
        for record in (record for batch in batches.values() for record in batch):
            offsets[str(record.partition)] = record.offset + 1
            if record.value is None:
                continue
            try:
                event_id, features, label = decoder.decode(record.value)
                prediction, probabilities = model.classify_one(features)
                if label is not None:
                    model.learn_one(features, label)
            except ValueError as error:
                print(f"skipped {record.partition}:{record.offset}: {error!r}", file=sys.stderr)
                continue
            message = {"id": event_id, "prediction": prediction, "probabilities": probabilities}
            deliveries.append(producer.send(output, json.dumps(message).encode(), record.key))
        for delivery in deliveries:
            delivery.get()  # flush() would hide a failed delivery
        save(state, model, offsets)

    producer.close()
    consumer.close()
    print(f"learned {model.class_counts}")


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2], sys.argv[3], Path(sys.argv[4]))
