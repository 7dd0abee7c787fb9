"""A file of any supported format as a stream of events."""

import zlib
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from streamnb.errors import did_you_mean
from streamnb.events import Decoder, Refused, Skipped, paths
from streamnb.files.source import FileError, Source, open_bytes

Record = dict[str, Any]


class DataFile:
    """Iterates over `(position, id, features, label)`, by the rules that a topic's events follow.

    `on_progress` is told, now and then, what share of the file is done.
    """

    def __init__(
        self,
        path: str | Path,
        decoder: Decoder | None = None,
        on_progress: Callable[[float], None] | None = None,
    ) -> None:
        self.path = Path(path)
        self.decoder = decoder or Decoder()
        self._on_progress = on_progress
        with _reading(self.path):
            self._source = _open_source(self.path, self.decoder)
        for name, count in Counter(self.columns).items():
            if count > 1:
                raise FileError(f"{self.path} has {count} columns named {name!r}")

    @property
    def columns(self) -> list[str] | None:
        """The names in the header; None for JSON Lines."""
        return self._source.columns

    def __iter__(self) -> Iterator[tuple[int, Any, Record, str | None]]:
        consume, decode = self.decoder.consume, self.decoder.decode
        for position, row in self._numbered_rows():
            try:
                event_id, features, label = decode(row) if isinstance(row, bytes) else consume(row)
            except Skipped:
                continue
            except Refused as refusal:
                raise self.error_at(position, refusal) from None
            yield position, event_id, features, label

    def rows(self) -> Iterator[Record]:
        """Each row whole, with its id and label, ready to be written as JSON."""
        for position, row in self._numbered_rows():
            try:
                yield self.decoder.parse(row) if isinstance(row, bytes) else row
            except Refused as refusal:
                raise self.error_at(position, refusal) from None

    def error_at(self, position: int, cause: object) -> FileError:
        return FileError(f"{self.path}, {self._source.locate(position)}: {cause}")

    def require_columns(self) -> None:
        """Raise at once if the header lacks the label, or a setting seems to misspell a column."""
        if self.columns is None:
            return
        decoder, columns = self.decoder, set(self.columns)
        needed = {decoder.label, *decoder.included}
        named = {*needed, *decoder.excluded, *decoder.kinds}
        unnamed = columns - named
        for name in paths.absent([decoder.label, *sorted(named)], columns):
            # Settings shared with a topic may well name fields that this file does not have.
            if name in needed or did_you_mean(name, unnamed):
                raise self._no_such_column(name, self.columns)

    def no_labels(self) -> FileError:
        """The error for a file that turned out to hold nothing to learn from."""
        first = next(iter(self), None)
        if first is None:
            return FileError(f"{self.path} has no rows of data")
        if self.decoder.label in (self.columns or next(self.rows())):
            return FileError(f"{self.path}: no row has a value for {self.decoder.label!r}")
        return self._no_such_column(self.decoder.label, list(first[2]))

    def _no_such_column(self, name: str, columns: list[str]) -> FileError:
        listed = ", ".join([column[:80] for column in columns[:100]])
        more = f" and {len(columns) - 100:,} more" if len(columns) > 100 else ""
        return FileError(
            f"{self.path} has no column {name!r}.{did_you_mean(name, columns)} "
            f"Its columns are: {listed}{more}"
        )

    def _numbered_rows(self) -> Iterator[tuple[int, Record | bytes]]:
        position = 0
        with _reading(self.path):
            for block in self._source.blocks():
                for row in block.rows:
                    if row is not None:
                        yield position, row
                    position += 1
                if self._on_progress:
                    self._on_progress(block.share_done)


def read_rows(path: str | Path, decoder: Decoder | None = None) -> Iterator[Record]:
    """The rows of a file as JSON-ready dicts. The decoder tells which columns are special."""
    return DataFile(path, decoder).rows()


def _open_source(path: Path, decoder: Decoder) -> Source:
    # Each reader is imported on demand, since loading Arrow takes longer than a small file does.
    if path.exists() and not path.is_file():
        raise FileError(f"{path} is not a regular file: a folder or a pipe cannot be read")
    with open_bytes(path) as file:
        start = file.read(64).removeprefix(b"\xef\xbb\xbf").lstrip()
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    if start.startswith(b"PK\x03\x04"):
        raise FileError(f"{path} is a workbook or a zip archive: save the table as CSV")
    if suffix == ".parquet" or start.startswith(b"PAR1\x15"):
        from streamnb.files.parquet import Parquet

        return Parquet(path, decoder)
    if suffix in (".jsonl", ".ndjson", ".json") or start.startswith(b'{"'):
        from streamnb.files.json_lines import JsonLines

        if start.startswith(b"["):
            raise FileError(f"{path} holds a JSON array: write one object a line (JSON Lines)")
        return JsonLines(path)
    from streamnb.files.csv_table import CsvTable

    return CsvTable(path, decoder)


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    """Name the file when it is missing, cut short or damaged. Arrow's errors are of these types."""
    try:
        yield
    except (OSError, EOFError, zlib.error, ValueError, NotImplementedError) as error:
        cause = getattr(error, "strerror", None) or error
        raise FileError(f"cannot read {path}: {cause}") from None
