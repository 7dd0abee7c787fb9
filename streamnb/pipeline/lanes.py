"""The partitions being read: where each stands, and which side of a join must wait."""

from collections import Counter, deque
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from math import inf

from streamnb.kafka.interface import Batch, Part, Reader
from streamnb.model import Model
from streamnb.pipeline.join import LEAD_RECORDS
from streamnb.pipeline.outcome import Outcome
from streamnb.pipeline.shard import Cursor
from streamnb.pipeline.times import RecordClock
from streamnb.pipeline.worker import Worker

# A side with unread records that sends none for this long, as behind an open transaction, is not
# waited for.
SILENCE_SECONDS = 2.0
STUCK_SECONDS = 30.0  # labels wait longer for silent events, as going on may mismatch them
TRANSIT_SECONDS = 1.0  # an event stamped this recently may not have been fetched yet


@dataclass
class Feed:
    """A partition of one topic."""

    part: Part
    clock: RecordClock
    heard: float  # when it last delivered, or was resumed
    paused: bool = False


class Lane:
    """One partition of the events, with the same partition of the labels if there are any."""

    def __init__(
        self, cursor: Cursor, topics: list[str], reader: Reader, leap: float | None, now: float
    ) -> None:
        self.cursor = cursor
        self._reader = reader
        self._leap = leap
        # Labels read and not yet applied, with when they came. The offset has not passed them.
        self._deferred: deque[tuple[Batch, float]] = deque()
        self._feeds = [
            Feed((topic, cursor.partition), clock, now)
            for topic, clock in zip(topics, (cursor.clock, RecordClock()), strict=False)
        ]

    def offsets(self) -> Mapping[Part, int]:
        reached = self.cursor.offset, self.cursor.labels_offset
        return {feed.part: offset for feed, offset in zip(self._feeds, reached, strict=False)}

    def lag(self) -> dict[Part, int | None]:
        """Offsets not yet applied; None until the first fetch."""
        ends = ((part, self._reader.end(part), offset) for part, offset in self.offsets().items())
        return {part: None if end is None else max(0, end - at) for part, end, at in ends}

    def defer(self, batch: Batch, now: float) -> bool:
        """Keep the batch for `due` if it is one of labels."""
        if batch.topic == self._feeds[0].part[0]:
            return False
        self._feeds[1].heard = now
        self._deferred.append((batch, now))
        return True

    def due(self, now: float) -> Iterator[Batch]:
        """The deferred labels whose time the events have passed, so that their event is known."""
        while self._deferred:
            batch, came = self._deferred[0]
            limit, count = self._limit(now), len(batch.times)
            if came >= limit:
                count = next((i for i, ms in enumerate(batch.times) if ms / 1000 >= limit), count)
            if count < len(batch.times):
                if count:
                    yield _split_off(batch, count)
                return
            yield self._deferred.popleft()[0]

    def _events_lag(self) -> bool:
        end = self._reader.end(self._feeds[0].part)
        return end is None or end > self.cursor.offset

    def _limit(self, now: float) -> float:
        assert self.cursor.join is not None
        events, feed = self.cursor.join.events, self._feeds[0]
        if not self._events_lag():
            return max(events.clock, now - TRANSIT_SECONDS)
        stuck = not feed.paused and now - feed.heard > STUCK_SECONDS
        return inf if stuck or events.is_full() else events.clock  # only labels can make room

    def apply(self, batch: Batch, worker: Worker, serving: Model, now: float) -> Outcome | None:
        """Apply a batch, and only then move the offset past it."""
        cursor, outcome = self.cursor, None
        is_events = batch.topic == self._feeds[0].part[0]
        feed = self._feeds[0 if is_events else 1]
        feed.heard = now
        # Exactness does not rest on a client never delivering a record twice.
        batch.drop_before(cursor.offset if is_events else cursor.labels_offset)
        if batch.values:
            times = None
            if self._leap:
                # A join needs each record's own time, wherever its batch happens to end.
                trust_last = cursor.join is not None
                times = feed.clock.seconds(batch.times, now, self._leap, trust_last)
            if is_events:
                outcome = worker.events(batch, times, serving, cursor.sums, cursor.join)
            else:
                assert times is not None
                assert cursor.sums is not None
                assert cursor.join is not None
                cursor.join.horizon = cursor.join.events.latest if self._events_lag() else inf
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
        # Labels that are deferred have caught up, so the events need not be held for them.
        labels_behind = labels_lag and (not self._deferred or join.events.is_full())
        held = join.side_to_hold(events_lag, labels_behind, patient)
        crowded = sum(len(batch.times) for batch, _ in self._deferred) > LEAD_RECORDS
        for feed, side in zip(self._feeds, (join.events, join.labels), strict=True):
            pause = side is held or (crowded and side is join.labels)
            if feed.paused != pause:
                feed.paused, feed.heard = pause, now
                (self._reader.pause if feed.paused else self._reader.resume)(feed.part)
        join.expire(events_lag, labels_lag, held)
        counts = join.take_counts()
        self.cursor.counts.update(counts)
        return counts


def in_order(lanes: Mapping[int, Lane], batches: Iterable[Batch], now: float) -> Iterator[Batch]:
    """What to apply: events at once, labels when they are due. Apply each before the next."""
    for batch in batches:
        if not lanes[batch.partition].defer(batch, now):
            yield batch
    for lane in lanes.values():
        yield from lane.due(now)


def _split_off(batch: Batch, count: int) -> Batch:
    columns = batch.offsets[:count], batch.keys[:count], batch.values[:count], batch.times[:count]
    head = Batch(batch.topic, batch.partition, batch.offsets[count], *columns)
    batch.drop_before(head.next_offset)
    return head
