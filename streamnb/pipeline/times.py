"""Record times that one wrong stamp cannot throw off."""

from collections.abc import Sequence
from math import inf


class RecordClock:
    """Turns one partition's stamps into seconds. No time is in the future, and a time that is
    more than `leap` ahead of both its neighbours becomes the later of them.

    A batch's last record has no successor yet. Its leap is believed if the partition has been
    quiet for as long, and otherwise takes effect only when the next record bears it out.
    """

    def __init__(self, state: Sequence[float] = ()) -> None:
        # The last stamp, the latest time that was believed, and when that stamp was read.
        self._previous, self._reached, self._read_at = state or (-inf, -inf, -inf)

    @property
    def state(self) -> list[float]:
        return [self._previous, self._reached, self._read_at] if self._read_at > -inf else []

    def seconds(
        self, stamps: list[int], now: float, leap: float, trust_last: bool = False
    ) -> list[float]:
        """With `trust_last`, the last record vouches for itself unless it is in the future."""
        if not stamps:
            return []
        times = [stamp / 1000 for stamp in stamps]
        earliest, latest = min(times), max(times)
        is_close = earliest >= 0 and latest <= now and latest - earliest <= leap
        if is_close and len(times) > 1:
            self._previous, self._read_at = times[-1], now
            self._reached = max(self._reached, latest)
            return times
        last_is_future = times[-1] > now + leap
        times = [time if 0 <= time <= now else now for time in times]
        befores = [self._previous, *times[:-1]]
        result = [
            neighbour if -inf < (neighbour := max(before, after)) < time - leap else time
            for before, time, after in zip(befores, times, times[1:], strict=False)
        ]
        if trust_last:
            known, quiet = befores[-1], 0.0 if last_is_future else inf
        else:
            known = max(befores[-1], self._reached, *result)
            quiet = 0.0 if result else max(0.0, now - self._read_at)
        result.append(known if -inf < known < times[-1] - leap - quiet else times[-1])
        self._previous, self._reached, self._read_at = times[-1], max(self._reached, *result), now
        return result
