"""The model inside a confluent-kafka loop: score each event, then learn from it exactly once.

    python consumers/confluent_kafka_loop.py BOOTSTRAP INPUT OUTPUT STATE

STATE is a directory or kafka:TOPIC. Start several to share the partitions; kill any at any time.
"""

import sys

import orjson
from confluent_kafka import Consumer, KafkaError, KafkaException, Message, Producer

from streamnb.embed import Learner


def check_delivery(error: KafkaError | None, _: Message) -> None:
    if error:
        raise KafkaException(error)  # flush() alone would hide it


def main(bootstrap: str, topic: str, output: str, state: str) -> None:
    producer = Producer({"bootstrap.servers": bootstrap, "on_delivery": check_delivery})
    consumer = Consumer(
        {"bootstrap.servers": bootstrap, "group.id": f"{topic}.loop", "session.timeout.ms": 6000}
    )
    with Learner(bootstrap=bootstrap, input=topic, state=state) as learner:
        learner.subscribe(consumer)
        while True:
            for message in consumer.consume(1000, timeout=0.1):
                if prediction := learner.process(message):
                    producer.produce(output, orjson.dumps(prediction), message.key())
            producer.poll(0)
            if learner.due or len(producer) > 50_000:  # its queue holds 100,000
                producer.flush()
                learner.save()


if __name__ == "__main__":
    main(*sys.argv[1:])
