"""Held-out accuracy of the model that `streamnb run` stores, however the input is keyed.

Four fifths of the file go through four partitions. The peer learns them as one stream.
"""

from pathlib import Path

import orjson

from benchmarks.pipeline.harness import arguments, bench
from streamnb import AdaptiveNaiveBayes
from streamnb.files import DataFile
from streamnb.snapshots import Follower, open_store
from tests.support.processes import Process


def main():
    options = arguments(__doc__, data=Path("data"), file="adult.csv.gz")
    rows = [(x, y) for _, _, x, y in DataFile(options.data / options.file)]
    cut = len(rows) * 4 // 5

    def report(name, model):
        assert model.records == cut
        right = sum(model.predict_one(x) == y for x, y in rows[cut:])
        print(f"{name:16}{right / (len(rows) - cut):8.2%}")

    single = AdaptiveNaiveBayes()
    for x, y in rows[:cut]:
        single.learn_one(x, y)
    report("one stream", single)
    with bench(options.bootstrap) as b:
        for field in "id", "label":
            topic = b.topic()
            events = ({"id": f"e{n}", **x, "label": y} for n, (x, y) in enumerate(rows[:cut]))
            b.fill((topic, event[field].encode(), orjson.dumps(event)) for event in events)
            settings = b.settings(topic, exit_at_end=True)
            with Process("run", **settings) as process:
                process.finish()
            follower = Follower(open_store(settings["state"], b.cluster))
            follower.refresh()
            report(f"keyed by {field}", follower.merged())


if __name__ == "__main__":
    main()
