"""Read the predictions topic, and print each event that is likely to be of one class.

    python consumers/alert_on_class.py BOOTSTRAP PREDICTIONS_TOPIC CLASS PROBABILITY

A crash of the pipeline can repeat predictions. Their source tells a repeat from a new one. Their
order does not: one input partition's predictions may be spread over several output partitions.
"""

import json
import sys
from collections import OrderedDict

from confluent_kafka import Consumer

ALERTS_REMEMBERED = 100_000


def main(bootstrap: str, topic: str, wanted: str, at_least: float) -> None:
    group = {"group.id": f"{topic}.alerts", "auto.offset.reset": "earliest"}
    consumer = Consumer({"bootstrap.servers": bootstrap, **group})
    consumer.subscribe([topic])
    alerted = OrderedDict[tuple[int, int], None]()
    while True:
        message = consumer.poll(0.5)
        if message is None or message.error():
            continue
        prediction = json.loads(message.value() or b"")
        source, probability = prediction["source"], prediction["probabilities"].get(wanted, 0.0)
        place = source["partition"], source["offset"]
        if probability < at_least or place in alerted:
            continue
        alerted[place] = None
        if len(alerted) > ALERTS_REMEMBERED:
            alerted.popitem(last=False)
        print(f"{prediction['id']!r} is {wanted} with probability {probability:.3f}", flush=True)


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2], sys.argv[3], float(sys.argv[4]))
