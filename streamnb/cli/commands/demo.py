"""Watch the pipeline learn from a real data set, on a broker inside this process."""

import logging
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import count
from random import Random

import orjson
from river.datasets import ImageSegments

from streamnb.cli.commands._pipeline import start_logging, stopped_by_signals
from streamnb.cli.flags import with_settings
from streamnb.kafka.embedded import EmbeddedCluster
from streamnb.kafka.patience import Patience
from streamnb.pipeline import worker
from streamnb.pipeline.loop import Pipeline
from streamnb.pipeline.outcome import Outcome
from streamnb.pipeline.replay import Outgoing, replay
from streamnb.settings import Settings

TOPIC = "segments"
RATE = 1000
MAX_BACKLOG = 10_000  # the embedded broker keeps only 5 MiB of each partition


@with_settings("seconds", "rate", "port", "browser", "model")
def main(settings: Settings) -> None:
    start_logging(settings, logging.WARNING)
    path = "pure Python" if worker.__file__.endswith(".py") else "compiled"
    print(f"Replaying River's ImageSegments (2,310 rows, 7 classes) in a loop; {path} hot path.")
    print("Each event is scored, and then learned. Ctrl-C stops.", flush=True)
    patience = Patience()
    with (
        stopped_by_signals(patience),
        tempfile.TemporaryDirectory(prefix="streamnb-demo-") as state,
        EmbeddedCluster(patience) as cluster,
        Pipeline("run", _own_settings(settings, state), cluster) as pipeline,
    ):
        meter = Meter(settings.seconds)
        pipeline.observe(meter, in_detail=False)
        while not (pipeline.ready or patience.stopping):
            pipeline.step()
        writer, events = cluster.writer(), _events(pipeline, lambda: patience.stopping)
        feeder = threading.Thread(
            target=replay, args=(events, writer, settings.rate or RATE, lambda: patience.stopping)
        )
        feeder.start()
        try:
            pipeline.run()
        finally:
            pipeline.stop()
            feeder.join()
            writer.close()
        print(
            f"Learned {pipeline.serving.records:,} events; accuracy {_accuracy(pipeline.counts)}."
        )


def _own_settings(settings: Settings, state: str) -> Settings:
    """Whatever the environment says of a real pipeline has no bearing on the demo."""
    kept = {name: getattr(settings, name) for name in ("model", "port", "browser")}
    return Settings.model_construct(input=TOPIC, state=state, snapshot_every=2.0, **kept)


def _events(pipeline: Pipeline, stopped: Callable[[], bool]) -> Iterator[list[Outgoing]]:
    rows, ids = [{**x, "label": y} for x, y in ImageSegments()], count()
    shuffler = Random(0)
    while True:
        shuffler.shuffle(rows)
        for row, number in zip(rows, ids, strict=False):
            while number - pipeline.counts["events"] > MAX_BACKLOG and not stopped():
                time.sleep(0.01)
            yield [(TOPIC, b"%d" % number, orjson.dumps({"id": number, **row}))]


def _accuracy(counts: Counter[str]) -> str:
    return f"{counts['correct'] / max(1, counts['judged']):.1%}"


class Meter:
    """An observer that prints a line each second, and ends the demo when its time is up."""

    def __init__(self, seconds: float | None) -> None:
        self._seconds = seconds
        self._began: float | None = None
        self._printed = 0.0
        self._counts: Counter[str] = Counter()

    def __call__(self, pipeline: Pipeline, _: Sequence[Outcome]) -> None:
        if not pipeline.counts["events"]:
            return
        self._began = self._began or time.monotonic()
        elapsed = time.monotonic() - self._began
        if elapsed - self._printed >= 1:
            recent = pipeline.counts - self._counts
            print(
                f"{elapsed:5.0f} s {pipeline.counts['events']:11,} events "
                f"{recent['events'] / (elapsed - self._printed):9,.0f} events/s   accuracy "
                f"{_accuracy(pipeline.counts)} overall, {_accuracy(recent)} in the last second",
                flush=True,
            )
            self._printed, self._counts = elapsed, pipeline.counts.copy()
        if self._seconds and elapsed >= self._seconds:
            pipeline.stop()
