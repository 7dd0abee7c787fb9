"""How long to wait for a broker that does not answer."""

import logging
import time

from streamnb.errors import StreamnbError

log = logging.getLogger(__name__)

CONNECT_SECONDS = 10.0
STOP_SECONDS = 8.0  # for the last checkpoint, once a stop is asked for
FIRST_WARNING_SECONDS = 5.0
WARNING_SECONDS = 30.0


class Unreachable(StreamnbError):
    """We gave up waiting for the broker."""


class Patience:
    """Shared by every client of a process. A running pipeline raises `limit` to ride out outages.

    `stop` is safe in a signal handler, and cuts every wait short.
    """

    def __init__(self, limit: float = CONNECT_SECONDS) -> None:
        self.limit = limit
        self.stopped_at: float | None = None

    def stop(self) -> None:
        if self.stopped_at is None:
            self.stopped_at = time.monotonic()

    @property
    def stopping(self) -> bool:
        return self.stopped_at is not None

    def begin(self, action: str) -> "Wait":
        return Wait(self, action)


class Wait:
    """One wait. Its owner calls `check` or `sleep` between attempts."""

    def __init__(self, patience: Patience, action: str) -> None:
        self._patience = patience
        self._action = action
        self._since = time.monotonic()
        self._warn_at = self._since + FIRST_WARNING_SECONDS

    def check(self, cause: object = "") -> None:
        now = time.monotonic()
        waited = now - self._since
        stopped_at = self._patience.stopped_at
        because = f": {cause}" if cause else ""
        if waited > self._patience.limit or (
            stopped_at is not None and now - max(stopped_at, self._since) > STOP_SECONDS
        ):
            raise Unreachable(f"could not {self._action} in {waited:.0f} s{because}")
        if now > self._warn_at and self._patience.limit > CONNECT_SECONDS:
            self._warn_at = now + WARNING_SECONDS
            log.warning("still trying to %s after %.0f s%s", self._action, waited, because)

    def sleep(self, seconds: float, cause: object = "") -> None:
        self.check(cause)
        time.sleep(seconds)
