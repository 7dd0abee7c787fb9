"""The loop of `run`, `learn` and `score`: poll, apply, publish, and now and then a checkpoint."""

import logging
import time
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from math import inf
from typing import Literal, Self

from streamnb.errors import StreamnbError
from streamnb.events import Decoder
from streamnb.kafka.interface import Batch, Cluster, OffsetGone, Part
from streamnb.model import Model
from streamnb.pipeline.dead_letters import DeadLetters
from streamnb.pipeline.finish import FinishLine
from streamnb.pipeline.lanes import Lane, in_order
from streamnb.pipeline.learning import Learning, check_company
from streamnb.pipeline.outcome import Explain, Outcome
from streamnb.pipeline.scoring import Scoring
from streamnb.pipeline.source import Source, check_names
from streamnb.pipeline.worker import Worker
from streamnb.settings import Settings

log = logging.getLogger(__name__)

Mode = Literal["run", "learn", "score"]
# Called on the loop's thread after every poll, with or without records. It must not block.
Observer = Callable[["Pipeline", Sequence[Outcome]], None]

POLL_SECONDS = 0.1
JOIN_SECONDS = 0.01  # a poll does not end early for an assignment
STEER_SECONDS = 0.05
OUTAGE_SECONDS = 120.0  # with --exit-at-end; otherwise an outage is waited out for ever
OTHERS_SECONDS = 0.5  # how often to see whether the other members have reached the end


class Pipeline:
    """One member of a group. `counts` are since this process began; snapshots hold the totals."""

    def __init__(
        self,
        mode: Mode,
        settings: Settings,
        cluster: Cluster,
        clock: Callable[[], float] = time.time,
    ) -> None:
        self.mode = mode
        self.settings = settings
        self.counts: Counter[str] = Counter()
        self.lanes: dict[int, Lane] = {}
        self.ready = False  # whether the group has given us our partitions
        self.checkpoint_time = clock()
        self._cluster = cluster
        self._clock = clock
        self._observers: list[Observer] = []
        self._assignment: list[Part] | None = None  # given, and not yet begun
        self._steer_time = self._others_time = -inf
        check_names(settings)
        labels = None if mode == "score" else settings.labels_topic
        self.source = Source(cluster, settings.input_topic, labels)
        ends = cluster.ends(self.source.parts()) if settings.exit_at_end else None
        self._finish = FinishLine(ends, OUTAGE_SECONDS) if ends else None
        with ExitStack() as stack:
            self._open(stack)
            self._resources = stack.pop_all()
        cluster.patience.limit = OUTAGE_SECONDS if settings.exit_at_end else inf

    def _open(self, stack: ExitStack) -> None:
        settings, cluster, source = self.settings, self._cluster, self.source
        self._writer = cluster.writer()
        stack.callback(self._writer.close)
        self.role: Learning | Scoring
        if self.mode == "score":
            self.role = Scoring(settings, cluster, source)
        else:
            rival = "learn" if self.mode == "run" else "run"
            check_company(cluster, settings.learner_group, self.mode, rival)
            self.role = Learning(settings, cluster, source, self._clock)
        stack.callback(self.role.close)
        self._new_worker(self.serving)
        self._reader = cluster.reader(self.role.group, f"streamnb-{self.mode}", source.topics, self)
        stack.callback(self._reader.close)
        self._output = None
        if self.mode != "learn":
            self._output = cluster.ensure_topic(settings.output_topic, source.events.partitions)
        cluster.ensure_topic(settings.dead_letter_topic, 1)
        self._dead_letters = DeadLetters(
            self._writer, settings.dead_letter_topic, self.role.group, settings.max_refused
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        # No snapshot here: after an exception, a batch may be half applied.
        self._resources.close()

    @property
    def serving(self) -> Model:
        """The model that scores. Any thread may use it; ask again each time, as it is replaced."""
        return self.role.serving

    def observe(self, observer: Observer, in_detail: bool = True) -> None:
        """`in_detail` fills each outcome's predictions and judged, at some cost."""
        self._observers.append(observer)
        self._worker.observed |= in_detail

    def attend(self, predictions: bool, judged: bool, samples: int, explain: Explain) -> None:
        """From an observer: say what the next outcomes hold. `judged` needs `predictions`."""
        self._worker.observed, self._worker.judging = predictions, judged
        self._worker.samples, self._worker.explain = samples, explain

    def stop(self) -> None:
        """End `run`, with a checkpoint. Safe from a signal handler or another thread."""
        self._cluster.patience.stop()

    def run(self) -> None:
        while not (self._cluster.patience.stopping or self.at_end()):
            self.step()
        self.checkpoint()

    def step(self) -> None:
        try:
            batches = self._reader.poll(POLL_SECONDS if self.ready else JOIN_SECONDS)
        except OffsetGone:
            self.source.verify()
            self.source.check_offsets(self.offsets(), self.role.remedy)
            raise
        if self._assignment is not None:
            self._begin(self._assignment)
        now = self._clock()
        due = in_order(self.lanes, batches, now)
        outcomes = [outcome for batch in due if (outcome := self._apply(batch, now))]
        if self.source.labels and not 0 <= now - self._steer_time < STEER_SECONDS:
            self._steer(now)
        if not 0 <= now - self.checkpoint_time < self.settings.snapshot_every:
            self.checkpoint()
            self.role.refresh()
        for observer in self._observers:
            observer(self, outcomes)

    def checkpoint(self, keep_reading: bool = True) -> None:
        """The order is the guarantee: outputs, then the snapshot that passes them, then offsets."""
        if self.source.labels and keep_reading:
            self._steer(self._clock())
        if not any(cursor.counts["learned"] for cursor in self.role.cursors.values()):
            self._dead_letters.judge_early()
        self._writer.flush()
        self.source.verify()
        if self.role.save():
            self._commit()
        elif keep_reading:
            log.warning("the state was reset or rolled back; going on from there")
            self._begin(list(self.offsets()))
        self.checkpoint_time = self._clock()

    def offsets(self) -> dict[Part, int]:
        return {part: at for lane in self.lanes.values() for part, at in lane.offsets().items()}

    def lag(self) -> dict[Part, int | None]:
        """For the loop's thread only."""
        return {part: lag for lane in self.lanes.values() for part, lag in lane.lag().items()}

    def at_end(self) -> bool:
        if self._finish is None:
            return False
        own, now = self.offsets(), self._clock()
        if self._finish.remaining(own, now) & own.keys() or not self.ready:
            return False
        others = self._finish.others(own)
        if others and not 0 <= now - self._others_time < OTHERS_SECONDS:
            # Their owner may die, and then its partitions come to us. So we wait for its commits.
            self.checkpoint()
            self._others_time = self._clock()
            committed = self._cluster.committed(self.role.group, others)
            return not self._finish.remaining(dict.fromkeys(others, -1) | committed, now)
        return not others

    def assigned(self, parts: list[Part]) -> None:
        self._assignment = parts

    def revoked(self, lost: bool) -> None:
        if self.lanes and not lost:
            self.checkpoint(keep_reading=False)
        self.role.release()
        self.lanes, self.ready, self._assignment = {}, False, None

    def _begin(self, parts: list[Part]) -> None:
        self._assignment = None
        partitions = sorted({partition for _, partition in parts})
        self.source.verify()
        if set(parts) != set(self.source.parts(partitions)):
            raise StreamnbError(
                f"the members of the group {self.role.group} do not all read the same topics. "
                "Give them all the same --input and --labels-topic"
            )
        self.role.claim(partitions)
        # Record times matter only to forgetting and to the join.
        leap = self.serving.half_life or (self.settings.label_wait if self.source.labels else None)
        self.lanes = {
            partition: Lane(cursor, self.source.topics, self._reader, leap, self._clock())
            for partition, cursor in self.role.cursors.items()
        }
        self.source.check_offsets(self.offsets(), self.role.remedy)
        self._reader.start(self.offsets())
        self._commit()
        self.ready = True
        log.info("reading", extra={"fields": {"partitions": partitions, "group": self.role.group}})

    def _apply(self, batch: Batch, now: float) -> Outcome | None:
        serving = self.serving
        if serving.features != self._features:
            self._new_worker(serving, self._worker.observed)
        outcome = self.lanes[batch.partition].apply(batch, self._worker, serving, now)
        if outcome:
            self.counts.update(outcome.counts)
            if self._output and outcome.payloads:
                # Under the same partition number, a prediction sits wherever its key does.
                same = self._output.partitions == self.source.events.partitions
                partition = batch.partition if same else None
                self._writer.send(self._output.name, outcome.keys, outcome.payloads, partition)
            self._dead_letters.post(batch.topic, len(batch.values), outcome.refusals)
        return outcome

    def _steer(self, now: float) -> None:
        self._steer_time = now
        for lane in self.lanes.values():
            self.counts.update(lane.steer(now))

    def _commit(self) -> None:
        if self.lanes:
            self._reader.commit(self.offsets())

    def _new_worker(self, serving: Model, observed: bool = False) -> None:
        self._features = serving.features
        self._worker = Worker(
            Decoder.from_settings(self.settings, serving),
            self.source.events.name,
            self.mode != "learn",
            self.settings.reasons,
            self._cluster.patience,
        )
        self._worker.observed = observed
