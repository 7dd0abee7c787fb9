"""A bounded random sample of a stream of rows."""

import heapq
import random
from math import inf
from typing import Any


class Reservoir:
    """Keeps the rows with the highest random keys. The seed is fixed."""

    def __init__(self, most_cells: int, most_rows: float = inf) -> None:
        self._most_cells = most_cells
        self._most_rows = most_rows
        self._draw = random.Random(0).random
        self._kept: list[tuple[float, int, Any]] = []
        self._cells = 0
        self._lowest_key = 0.0

    def offer(self, row: Any, cells: int) -> None:
        if (key := self._draw()) > self._lowest_key:
            heapq.heappush(self._kept, (key, cells, row))
            self._cells += cells
            while len(self._kept) > self._most_rows or self._cells > self._most_cells:
                self._lowest_key, dropped, _ = heapq.heappop(self._kept)
                self._cells -= dropped

    def shuffled(self) -> list[Any]:
        """In random order, so that any first part is a fair sample too."""
        return [row for _, _, row in sorted(self._kept, key=lambda kept: -kept[0])]
