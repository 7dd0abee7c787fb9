"""How time grows with ten times the features, classes, partitions or events. Linear is 10x.

Features and classes time the library. Partitions and events take the CPU time of `streamnb run`.
"""

from itertools import pairwise

from benchmarks.model.common import as_records, heading, numeric, row, score_then_learn, seconds
from benchmarks.pipeline.harness import arguments, bench, measure
from streamnb.model import MODELS
from tests.support.processes import Process

RECORDS = 10_000


def in_the_library():
    for what, shapes in {
        "Features: 10, 100, 1,000": [(10, 2), (100, 2), (1000, 2)],
        "Classes: 4, 40, 400": [(10, 4), (10, 40), (10, 400)],
    }.items():
        times = {name: [] for name in MODELS}
        for shape in shapes:
            records = as_records(*numeric(RECORDS, *shape))
            for name, model in MODELS.items():
                times[name].append(seconds(lambda: score_then_learn(model(), records)))  # noqa: B023
        row(what, *(steps(each) for each in times.values()), "")


def in_the_pipeline(b, events):
    for what, shapes in {
        "Partitions: 4, 40, 400": [(events // 10, count) for count in (4, 40, 400)],
        f"Events: {events // 10:,}, {events:,}": [(events // 10, 4), (events, 4)],
    }.items():
        runs = {name: [] for name in MODELS}
        for shape in shapes:
            topic = b.labelled_topic(*shape)
            for name in MODELS:
                with Process("run", **b.settings(topic, model=name, exit_at_end=True)) as process:
                    runs[name].append(measure(process))
        peaks = [", ".join(f"{max(run.megabytes):.0f}" for run in each) for each in runs.values()]
        cpu = [steps([run.cpu_seconds for run in each]) for each in runs.values()]
        row(what, *cpu, "; ".join(peaks))


def steps(times):
    return ", ".join(f"{later / earlier:.1f}x" for earlier, later in pairwise(times))


def main():
    options = arguments(__doc__, events=5_000_000)
    heading("Time at each step", *MODELS, "Peak MB")
    in_the_library()
    with bench(options.bootstrap) as b:
        in_the_pipeline(b, options.events)


if __name__ == "__main__":
    main()
