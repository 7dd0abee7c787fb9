"""Events a second from topic to topic, beside River and a loop that only copies.

Ten numeric features, four partitions, snapshots to a topic at the default interval. "Whole" counts
from launch to exit; "steady" from the first prediction to the last. Slower programs get fewer
events, so ratios are of steady rates, which spares them their start-up.
"""

from benchmarks.pipeline.harness import arguments, bench, measure
from streamnb.model import MODELS
from tests.support.processes import Process
from tests.support.streams import size


def main():
    options = arguments(__doc__, events=5_000_000, clients="confluent,kafka-python")
    with bench(options.bootstrap) as b:
        print(
            f"{'':36}{'events':>10}{'whole/s':>9}{'steady/s':>9}{'x River':>8}{'% copy':>7}", end=""
        )
        print(f"{'CPU us':>7}  MB at 1/4, 1/2, 3/4, peak")
        for client in options.clients.split(","):
            compare(b, client, options.events // (1 if client == "confluent" else 10))


def compare(b, client, events):
    few = min(events, 100_000)
    topic, short = b.labelled_topic(events), b.labelled_topic(few)
    rates = {}

    def report(name, count, output, process):
        with process:
            run = measure(process)
        assert size(b.cluster, output) >= count
        rate = rates[name] = b.steady_rate(output)
        memory = [run.megabytes[len(run.megabytes) * quarter // 4] for quarter in (1, 2, 3)]
        copy = f"{rate / rates['copy']:.0%}" if "copy" in rates else ""
        print(
            f"{f'{name}, {client}':36}{count:10,}{count / run.seconds:9,.0f}{rate:9,.0f}"
            f"{rate / rates['river']:8.1f}{copy:>7}{run.cpu_seconds / count * 1e6:7.1f}  "
            + " ".join(f"{megabytes:.0f}" for megabytes in [*memory, max(run.megabytes)]),
            flush=True,
        )

    for peer, source, count in ("river", short, few), ("copy", topic, events):
        output = b.topic()
        report(peer, count, output, b.peer(peer, client, source, output, count))
    for model in MODELS:
        settings = b.settings(topic, client=client, model=model, exit_at_end=True)
        report(f"run {model}", events, settings["output"], Process("run", **settings))
        if model == "plain":
            settings["output"] = b.topic()
            report(f"score {model}", events, settings["output"], Process("score", **settings))


if __name__ == "__main__":
    main()
