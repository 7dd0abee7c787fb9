"""Events a second inside Quix Streams, beside River in the same application; and `streamnb run`.

Each program reads ten numeric features from four partitions, scores, learns and publishes. Rates
run from the first prediction to the last, and are the best of the rounds. Only streamnb saves its
model, to a topic. Slower programs get fewer events.
"""

import sys

from benchmarks.pipeline.harness import arguments, bench, measure
from tests.support.processes import Process
from tests.support.streams import size

APPS = [sys.executable, "-m", "benchmarks.engines.quix_apps"]
STAMPED = {"message.timestamp.type": "LogAppendTime"}
NAMES = {
    "river": "River in Quix Streams",
    "none": "no model in Quix Streams",
    "plain": "streamnb plain in Quix Streams",
    "adaptive": "streamnb defaults in Quix Streams",
    "run": "streamnb run, defaults",
}


def main():
    options = arguments(__doc__, events=300_000, rounds=2)
    counts = dict.fromkeys(NAMES, options.events)
    counts |= {"river": options.events // 3, "run": options.events * 5}
    rates = dict.fromkeys(NAMES, 0.0)
    with bench(options.bootstrap) as b:
        topic = b.labelled_topic(counts["run"])
        for kind in [*NAMES] * options.rounds:
            # Quix Streams gives a prediction its event's time, so have the broker stamp it.
            output = b.cluster.ensure_topic(b.name(), 4, STAMPED).name
            settings = b.settings(topic, output=output)
            if kind == "run":
                process = Process("run", **settings, exit_at_end=True)
            else:
                words = kind, b.bootstrap, topic, output, counts[kind], settings["state"]
                process = Process(*words, program=APPS)
            with process:
                measure(process)
            assert size(b.cluster, output) == counts[kind]
            rates[kind] = max(rates[kind], b.steady_rate(output))
    print(f"{'':36}{'events':>10}{'events/s':>10}{'x River':>9}{'% no model':>12}")
    for kind, rate in rates.items():
        ratios = f"{rate / rates['river']:9.1f}{rate / rates['none']:12.0%}"
        print(f"{NAMES[kind]:36}{counts[kind]:10,}{rate:10,.0f}{ratios}")


if __name__ == "__main__":
    main()
