"""Figures over time, at three resolutions, in fixed memory."""

from collections import Counter, deque
from collections.abc import Mapping
from dataclasses import dataclass, field

# Each span that the page offers, and the width of its points, in seconds.
SPANS = {300: 1, 3600: 15, 86400: 300}


@dataclass(frozen=True)
class Point:
    """What happened in the stretch that ends at `time`. Once in a `History`, it never changes."""

    time: float = 0.0
    sums: dict[str, float] = field(default_factory=dict)
    classes: Counter[int] = field(default_factory=Counter)  # predictions, by the class's number
    peaks: dict[str, float] = field(default_factory=dict)

    def add(self, amounts: Mapping[str, float]) -> None:
        for name, amount in amounts.items():
            if amount:
                self.sums[name] = self.sums.get(name, 0) + amount

    def note_peak(self, name: str, value: float) -> None:
        self.peaks[name] = max(value, self.peaks.get(name, value))

    def then(self, later: "Point") -> "Point":
        joined = Point(later.time, dict(self.sums), self.classes + later.classes)
        joined.add(later.sums)
        for name, value in (*self.peaks.items(), *later.peaks.items()):
            joined.note_peak(name, value)
        return joined


class History:
    def __init__(self) -> None:
        self.spans = {span: deque[Point](maxlen=span // width) for span, width in SPANS.items()}

    def add(self, point: Point) -> None:
        for span, points in self.spans.items():
            width = SPANS[span]
            if points and points[-1].time // width == point.time // width:
                points[-1] = points[-1].then(point)
            else:
                points.append(point)
