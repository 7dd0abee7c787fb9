"""When so many of a topic's records are refused that its form must have changed."""

WINDOW_RECORDS = 1000
FIRST_RECORDS = 50  # enough to judge settings by that have never worked


class RefusalLimit:
    """Judges each window of records as it fills. The first that fails stays as `breach`."""

    def __init__(self, max_refused: float) -> None:
        self.breach: str | None = None  # such as "990 of the last 1,000 records"
        self._max_refused = max_refused
        self._records = self._refused = 0
        self._is_first_window = True

    def count(self, records: int, refused: int) -> None:
        self._records += records
        self._refused += refused
        if self._records >= WINDOW_RECORDS:
            self._judge()
            self._records, self._refused, self._is_first_window = 0, 0, False

    def judge_early(self) -> None:
        """While nothing is learned, do not wait for a window that a short input never fills."""
        if self._is_first_window and self._records >= FIRST_RECORDS:
            self._judge()

    def _judge(self) -> None:
        if not self.breach and self._refused > self._records * self._max_refused:
            self.breach = f"{self._refused:,} of the last {self._records:,} records"
