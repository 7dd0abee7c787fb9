"""The partitions being read: where each stands, and which side of a join must wait."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass

from streamnb.kafka.interface import Batch, Part, Reader
from streamnb.model import Model
from streamnb.pipeline.outcome import Outcome
from streamnb.pipeline.shard import Cursor
from streamnb.pipeline.times import RecordClock
from streamnb.pipeline.worker import Worker

# A side with unread records that sends none for this long, as behind an open transaction, is not
# waited for.
SILENCE_SECONDS = 2.0


@dataclass
class Feed:
    """A partition of one topic."""

    part: Part
    clock: RecordClock | None
    heard: float  # when it last delivered, or was resumed
    paused: bool = False


class Lane:
    """One partition of the events, with the same partition of the labels if there are any."""

    def __init__(
        self, cursor: Cursor, topics: list[str], reader: Reader, leap: float | None, now: float
    ) -> None:
        self.cursor = cursor
        self._reader = reader
        self._feeds = [
            Feed((topic, cursor.partition), RecordClock(leap) if leap else None, now)
            for topic in topics
        ]

    def offsets(self) -> Mapping[Part, int]:
        reached = self.cursor.offset, self.cursor.labels_offset
        return {feed.part: offset for feed, offset in zip(self._feeds, reached, strict=False)}

    def lag(self) -> dict[Part, int | None]:
        """Offsets not yet applied; None until the first fetch."""
        ends = ((part, self._reader.end(part), offset) for part, offset in self.offsets().items())
        return {part: None if end is None else max(0, end - at) for part, end, at in ends}

    def apply(self, batch: Batch, worker: Worker, serving: Model, now: float) -> Outcome | None:
        """Apply a batch, and only then move the offset past it."""
        cursor, outcome = self.cursor, None
        is_events = batch.topic == self._feeds[0].part[0]
        feed = self._feeds[0 if is_events else 1]
        feed.heard = now
        # Exactness does not rest on a client never delivering a record twice.
        batch.drop_before(cursor.offset if is_events else cursor.labels_offset)
        if batch.values:
            times = feed.clock.seconds(batch.times, now) if feed.clock else None
            if is_events:
                outcome = worker.events(batch, times, serving, cursor.sums, cursor.join)
            else:
                assert times is not None
                assert cursor.sums is not None
                assert cursor.join is not None
                outcome = worker.labels(batch, times, serving, cursor.sums, cursor.join)
            if cursor.join and times:
                (cursor.join.events if is_events else cursor.join.labels).advance(times)
            cursor.counts.update(outcome.counts)
        if is_events:
            cursor.offset = max(cursor.offset, batch.next_offset)
        else:
            cursor.labels_offset = max(cursor.labels_offset, batch.next_offset)
        return outcome

    def steer(self, now: float) -> Counter[str]:
        """Hold back the side of the join that is ahead, expire the rest, and give its counts."""
        join = self.cursor.join
        assert join is not None
        events_lag, labels_lag = (lag != 0 for lag in self.lag().values())
        patient = all(feed.paused or now - feed.heard < SILENCE_SECONDS for feed in self._feeds)
        held = join.side_to_hold(events_lag, labels_lag, patient)
        for feed, side in zip(self._feeds, (join.events, join.labels), strict=True):
            if feed.paused != (side is held):
                feed.paused, feed.heard = side is held, now
                (self._reader.pause if feed.paused else self._reader.resume)(feed.part)
        join.expire(events_lag, labels_lag, held)
        counts = join.take_counts()
        self.cursor.counts.update(counts)
        return counts
