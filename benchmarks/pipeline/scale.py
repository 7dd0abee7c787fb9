"""Recovery after kill -9, CPU per event as processes are added, and snapshot traffic.

All with default settings and ten numeric features.
"""

import time
from contextlib import ExitStack

from benchmarks.pipeline.harness import arguments, bench, labelled, measure
from streamnb.settings import load_settings
from tests.support.processes import Process
from tests.support.streams import batches, size


def main():
    options = arguments(__doc__, events=2_000_000, partitions=1000)
    with bench(options.bootstrap) as b:
        for client in "confluent", "kafka-python":
            print(f"{client}: predictions resume {recovery(b, client):.1f} s after kill -9")
        topic = b.labelled_topic(options.events, partitions=8)
        for processes in 1, 2, 4:
            cpu_per_event(b, topic, options.events, processes)
        snapshot_traffic(b, options.partitions)


def recovery(b, client):
    settings = b.settings(b.labelled_topic(20_000), client=client)

    def published():
        return size(b.cluster, settings["output"])

    with Process("run", **settings) as first:
        first.until(lambda: published() == 20_000)
    killed = time.monotonic()
    with Process("run", **settings) as second:
        b.fill(labelled(settings["input"], 100))
        second.until(lambda: published() > 20_000)
        return time.monotonic() - killed


def cpu_per_event(b, topic, events, processes):
    settings = b.settings(topic, exit_at_end=True)
    with ExitStack() as stack:
        run = measure(*[stack.enter_context(Process("run", **settings)) for _ in range(processes)])
    print(
        f"{processes} processes: {run.cpu_seconds / events * 1e6:.1f} us of CPU per event, "
        f"start-up included; {events / run.seconds:,.0f} events/s; "
        f"{size(b.cluster, settings['output']) - events} predictions repeated",
        flush=True,
    )


def snapshot_traffic(b, partitions):
    """The bytes of one round, in which every partition's shard has changed."""
    topic = b.labelled_topic(partitions * 500, partitions)
    settings = b.settings(topic, exit_at_end=True, snapshot_every="1h")

    def run_and_weigh():
        with Process("learn", **settings) as process:
            run = measure(process)
        stored = batches(b.cluster, settings["state"].removeprefix("kafka:"))
        return run, sum(len(x or b"") for batch in stored for x in (*batch.keys, *batch.values))

    _, before = run_and_weigh()
    b.fill(labelled(topic, partitions * 20))
    run, after = run_and_weigh()
    every = load_settings().snapshot_every
    print(
        f"{partitions:,} partitions: {(after - before) / partitions / 1e3:.1f} kB a shard, "
        f"{(after - before) / every / 1e6:.2f} MB/s at one round every {every:.0f} s, which each "
        f"other process also reads; one process restores and saves them all in "
        f"{run.seconds:.1f} s and {max(run.megabytes):.0f} MB"
    )


if __name__ == "__main__":
    main()
