"""Watching the error rate with River's ADWIN."""

# `river.drift.ADWIN` wraps this class, but importing that package loads all of SciPy.
from river._river_rust.drift import AdaptiveWindowing

ERRORS_PER_LOOK = 32


class DriftWatch:
    def __init__(self) -> None:
        self.drifts = 0
        self._start()

    def _start(self) -> None:
        self._window = AdaptiveWindowing(
            delta=0.002, clock=ERRORS_PER_LOOK, max_buckets=5, min_window_length=5, grace_period=10
        )

    def _rate(self) -> float:
        return float(self._window.get_total() / max(self._window.get_width(), 1))

    def look(self, errors: bytearray) -> bool:
        """Take in errors (1) and hits (0). True on a drift; a fall in errors is only learning."""
        before = self._rate()
        if sum(map(self._window.update, errors)) and self._rate() > before:
            self.drifts += 1
            self._start()
            return True
        return False
