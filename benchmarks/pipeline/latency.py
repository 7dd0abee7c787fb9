"""Milliseconds from an event's arrival at the broker to its prediction's, at a steady rate.

The peer is a loop that only copies the topic. Snapshots go to a topic at the default interval.
"""

import numpy as np

from benchmarks.pipeline.harness import arguments, bench, labelled
from streamnb.model import MODELS
from tests.support.processes import Process
from tests.support.streams import batches, size

BROKER_TIME = {"message.timestamp.type": "LogAppendTime"}
WARM_UP_SECONDS = 2


def main():
    options = arguments(__doc__, rate=5000, seconds=32)
    count, limit = options.rate * options.seconds, None
    print(f"{'':14}{'p50':>6}{'p99':>6}{'p99.9':>7}{'p99 / copy':>12}")
    with bench(options.bootstrap) as b:
        for name in "copy", *MODELS:
            topic, output = b.topic(config=BROKER_TIME), b.topic(config=BROKER_TIME)
            if name == "copy":
                process = b.peer("copy", "confluent", topic, output, 10**12)
            else:
                process = Process("run", **b.settings(topic, model=name) | {"output": output})
            with process:
                process.until(lambda process=process: "reading" in process.log)
                b.fill(labelled(topic, count), options.rate)
                process.until(lambda output=output: size(b.cluster, output) >= count)
            arrived, answered = times(b, topic), times(b, output)
            keys = sorted(arrived, key=arrived.get)[options.rate * WARM_UP_SECONDS :]
            p50, p99, p999 = np.percentile([answered[k] - arrived[k] for k in keys], [50, 99, 99.9])
            limit = limit or p99
            print(f"{name:14}{p50:6.0f}{p99:6.0f}{p999:7.0f}{p99 / limit:12.2f}", flush=True)


def times(b, topic):
    columns = ((batch.keys, batch.times) for batch in batches(b.cluster, topic))
    return {key: time for keys, stamps in columns for key, time in zip(keys, stamps, strict=True)}


if __name__ == "__main__":
    main()
