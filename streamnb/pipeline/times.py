"""Record times that one wrong stamp cannot throw off."""

from math import inf


class RecordClock:
    """Turns one partition's stamps into seconds. No time is in the future, and a time that is
    more than `leap` ahead of both its neighbours becomes the later of them."""

    def __init__(self, leap: float) -> None:
        self._leap = leap
        self._previous = -inf

    def seconds(self, stamps: list[int], now: float) -> list[float]:
        if not stamps:
            return []
        times = [stamp / 1000 for stamp in stamps]
        earliest, latest = min(times), max(times)
        if earliest >= 0 and latest <= now and latest - earliest <= self._leap:
            self._previous = times[-1]
            return times
        # The last record has no successor yet. It vouches for itself unless it is in the future.
        last_is_future = times[-1] > now + self._leap
        times = [time if 0 <= time <= now else now for time in times]
        after_last = -inf if last_is_future else times[-1]
        befores, afters = [self._previous, *times[:-1]], [*times[1:], after_last]
        self._previous = times[-1]
        return [
            neighbour if -inf < neighbour < time - self._leap else time
            for time, neighbour in zip(times, map(max, befores, afters), strict=True)
        ]
