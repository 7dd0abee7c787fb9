"""Watching the error rate with River's ADWIN."""

# `river.drift.ADWIN` wraps this class, but importing that package loads all of SciPy.
from river._river_rust.drift import AdaptiveWindowing

# On a fast stream, a sample of the errors shows a change as soon as anyone could act on it.
MOST_PER_LOOK = 512


class DriftWatch:
    def __init__(self) -> None:
        self.drifts = 0
        self._start()

    def _start(self) -> None:
        self._window = AdaptiveWindowing(
            delta=0.002, clock=32, max_buckets=5, min_window_length=5, grace_period=10
        )

    def look(self, errors: bytes | bytearray) -> None:
        """Take in errors (1) and hits (0), in order. Only a rise in errors counts as drift."""
        window = self._window
        for error in errors[:: len(errors) // MOST_PER_LOOK + 1]:
            before = window.get_total() / max(window.get_width(), 1)
            if window.update(error) and window.get_total() > before * window.get_width():
                self.drifts += 1
                self._start()
                window = self._window
