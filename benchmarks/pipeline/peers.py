"""The loops that streamnb is compared with, each set up as a careful user would set it up.

    python -m benchmarks.pipeline.peers copy|river CLIENT BOOTSTRAP INPUT OUTPUT EVENTS

`river` scores, learns and publishes as `streamnb run` does, but saves no state.
`copy` only moves bytes, which is the limit for any Python loop on that client.
"""

import sys

import orjson


def river():
    from river.naive_bayes import GaussianNB

    model = GaussianNB()

    def step(value, topic, partition, offset):
        x = orjson.loads(value)
        event_id, label = x.pop("id"), x.pop("label")
        probabilities = model.predict_proba_one(x)
        model.learn_one(x, label)
        return orjson.dumps(
            {
                "id": event_id,
                "prediction": max(probabilities, key=probabilities.get, default=None),
                "probabilities": probabilities,
                "source": {"topic": topic, "partition": partition, "offset": offset},
            }
        )

    return step


def on_confluent(step, bootstrap, source, output, remaining):
    from confluent_kafka import Consumer, Producer

    common = {"bootstrap.servers": bootstrap, "socket.nagle.disable": True}
    consumer = Consumer(
        common | {"group.id": output, "auto.offset.reset": "earliest", "fetch.queue.backoff.ms": 5}
    )
    producer = Producer(common | {"queue.buffering.max.messages": 1_000_000})
    consumer.subscribe([source], on_assign=lambda *_: print("reading", flush=True))
    copies = step is None
    while remaining > 0:
        messages = consumer.consume(2000, 0) or consumer.consume(1, 0.1)
        for m in messages:
            value = m.value() if copies else step(m.value(), source, m.partition(), m.offset())
            producer.produce(output, value, m.key())
        producer.poll(0)
        remaining -= len(messages)
    producer.flush()
    consumer.close()


def on_kafka_python(step, bootstrap, source, output, remaining):
    from kafka import KafkaConsumer, KafkaProducer

    common = {"bootstrap_servers": bootstrap, "metrics_enabled": False}
    consumer = KafkaConsumer(
        source, group_id=output, auto_offset_reset="earliest", max_poll_records=2000, **common
    )
    producer = KafkaProducer(linger_ms=5, batch_size=256 << 10, **common)
    copies = step is None
    while remaining > 0:
        for records in consumer.poll(timeout_ms=1000).values():
            for r in records:
                value = r.value if copies else step(r.value, source, r.partition, r.offset)
                producer.send(output, value, r.key)
            remaining -= len(records)
    producer.close()
    consumer.close()


if __name__ == "__main__":
    peer, client, bootstrap, source, output, events = sys.argv[1:]
    loop = on_confluent if client == "confluent" else on_kafka_python
    loop(river() if peer == "river" else None, bootstrap, source, output, int(events))
