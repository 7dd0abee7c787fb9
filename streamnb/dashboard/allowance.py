"""A cap on how much work is done for show, however fast the events come."""


class Allowance:
    """A token bucket: it fills at `rate` a second, up to `most`. It starts full."""

    def __init__(self, rate: float, most: float) -> None:
        self._rate = rate
        self._most = self._left = most
        self._time = 0.0

    def available(self, now: float) -> int:
        self._left = min(self._most, self._left + max(0.0, now - self._time) * self._rate)
        self._time = now
        return max(0, int(self._left))

    def spend(self, amount: float) -> None:
        self._left -= amount
