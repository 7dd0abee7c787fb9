"""Read the predictions topic, and print each event that is likely to be of one class.

    python consumers/alert_on_class.py BOOTSTRAP PREDICTIONS_TOPIC CLASS PROBABILITY

A crash of the pipeline can repeat predictions. Those of one input partition come in order, so the
source offset tells a repeat from a new one.
"""

import json
import sys

from confluent_kafka import Consumer


def main(bootstrap: str, topic: str, wanted: str, at_least: float) -> None:
    group = {"group.id": f"{topic}.alerts", "auto.offset.reset": "earliest"}
    consumer = Consumer({"bootstrap.servers": bootstrap, **group})
    consumer.subscribe([topic])
    seen: dict[int, int] = {}  # the last offset of each input partition
    while True:
        message = consumer.poll(0.5)
        if message is None or message.error():
            continue
        prediction = json.loads(message.value() or b"")
        source, probability = prediction["source"], prediction["probabilities"].get(wanted, 0.0)
        if source["offset"] <= seen.get(source["partition"], -1):
            continue
        seen[source["partition"]] = source["offset"]
        if probability >= at_least:
            print(
                f"{prediction['id']!r} is {wanted} with probability {probability:.3f}", flush=True
            )


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2], sys.argv[3], float(sys.argv[4]))
