"""The model inside a kafka-python loop: score each event, then learn from it exactly once.

    python consumers/kafka_python_loop.py BOOTSTRAP INPUT OUTPUT STATE

STATE is a directory or kafka:TOPIC. Start several to share the partitions; kill any at any time.
"""

import sys

import orjson
from kafka import KafkaConsumer, KafkaProducer

from streamnb.embed import Learner


def main(bootstrap: str, topic: str, output: str, state: str) -> None:
    producer = KafkaProducer(bootstrap_servers=bootstrap, linger_ms=5)
    consumer = KafkaConsumer(
        bootstrap_servers=bootstrap,
        group_id=f"{topic}.loop",
        isolation_level="read_committed",
        session_timeout_ms=6000,
        heartbeat_interval_ms=1000,
        max_poll_records=2000,
    )
    with Learner(bootstrap=bootstrap, input=topic, state=state) as learner:
        learner.subscribe(consumer)
        while True:
            deliveries = []
            for records in consumer.poll(timeout_ms=1000).values():
                for record in records:
                    if prediction := learner.process(record):
                        value = orjson.dumps(prediction)
                        deliveries.append(producer.send(output, value, record.key))
            for delivery in deliveries:
                delivery.get()  # flush() would hide a failed delivery
            if learner.due:
                learner.save()


if __name__ == "__main__":
    main(*sys.argv[1:])
