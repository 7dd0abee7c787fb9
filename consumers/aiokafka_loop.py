"""The model inside an aiokafka loop: score each event, then learn from it exactly once.

    python consumers/aiokafka_loop.py BOOTSTRAP INPUT OUTPUT STATE

STATE is a directory or kafka:TOPIC. Start several to share the partitions; kill any at any time.
"""

import asyncio
import sys

import orjson
from aiokafka import AIOKafkaConsumer, AIOKafkaProducer

from streamnb.embed import Learner


async def main(bootstrap: str, topic: str, output: str, state: str) -> None:
    consumer = AIOKafkaConsumer(
        bootstrap_servers=bootstrap,
        group_id=f"{topic}.loop",
        isolation_level="read_committed",
        session_timeout_ms=6000,
        heartbeat_interval_ms=1000,
    )
    with Learner(bootstrap=bootstrap, input=topic, state=state) as learner:
        learner.subscribe(consumer)
        async with consumer, AIOKafkaProducer(bootstrap_servers=bootstrap) as producer:
            while True:
                deliveries = []
                for records in (await consumer.getmany(timeout_ms=100, max_records=2000)).values():
                    for record in records:
                        if prediction := learner.process(record):
                            value = orjson.dumps(prediction)
                            deliveries.append(await producer.send(output, value, record.key))
                await asyncio.gather(*deliveries)
                if learner.due:
                    await asyncio.to_thread(learner.save)


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
