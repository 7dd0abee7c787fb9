"""Where the table is in a delimited text file: its separator, its header and its lines."""

import csv
import io
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from streamnb.events.limits import MAX_BYTES
from streamnb.files.source import FileError, open_bytes

_SEPARATORS = ",\t;|"
_ROWS_SAMPLED = 50


@dataclass(frozen=True)
class Layout:
    path: Path
    separator: str
    header: list[str]
    header_end: int  # the number of the header's last line
    is_quoted: bool = True

    def line_of(self, position: int) -> int:
        """The line on which a row starts. A cell may span lines, so this reads the file again."""
        return next((line for line, _ in islice(self._full_rows(), position, None)), 0)

    def blank_rows(self) -> Iterator[bool]:
        """For each row, whether it is only separators and spaces."""
        return (not any(map(str.strip, cells)) for _, cells in self._full_rows())

    def check_rows(self, strict: bool = False) -> None:
        """Raise on a row that is not UTF-8, not as wide as the header or, if strict, misquoted."""
        for line, cells in self._body(strict):
            if len(cells) != len(self.header) and any(map(str.strip, cells)):
                raise FileError(
                    f"{self.path}, line {line}: {len(cells)} cells, but the header on line "
                    f"{self.header_end} has {len(self.header)}. Look for a {self.separator!r} "
                    "outside quotes, a quote left open, or text that is not part of the table."
                )

    def _full_rows(self) -> Iterator[tuple[int, list[str]]]:
        return ((line, cells) for line, cells in self._body() if len(cells) == len(self.header))

    def _body(self, strict: bool = False) -> Iterator[tuple[int, list[str]]]:
        for first, _, cells in _rows(self.path, self.separator, strict, self.is_quoted):
            if first > self.header_end:
                yield first, cells


def find_layout(path: Path) -> Layout:
    """Take the separator that splits the most rows alike, and pass over titles above the header."""
    samples = {sep: list(islice(_rows(path, sep), _ROWS_SAMPLED)) for sep in _SEPARATORS}
    shapes = {sep: _shape(rows) for sep, rows in samples.items()}
    separator = max(_SEPARATORS, key=shapes.__getitem__)
    for _, last, cells in samples[separator]:
        names = [cell.strip() for cell in cells]
        if any(names) and not _is_title(names, width=shapes[separator][1]):
            return Layout(path, separator, names, last)
    raise FileError(f"{path} is empty: it has no header row")


def _shape(rows: list[tuple[int, int, list[str]]]) -> tuple[float, int]:
    """The share of lines in rows of the usual width, and that width. One column scores nothing."""
    lines: Counter[int] = Counter()
    for first, last, cells in rows:
        if cells:
            lines[len(cells)] += last - first + 1
    width, count = max(lines.items(), key=lambda item: item[::-1], default=(1, 0))
    return count / lines.total() if width > 1 else 0.0, width


def _is_title(cells: list[str], width: int) -> bool:
    """Whether a row is a title, a comment or Excel's `sep=` line."""
    is_comment = cells[0].startswith("#") and len(cells) != width
    return is_comment or (width > 1 and not any(cells[1:]))


def _rows(
    path: Path, separator: str, strict: bool = False, is_quoted: bool = True
) -> Iterator[tuple[int, int, list[str]]]:
    """Each row with the numbers of its first and last lines."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_BYTES))
    with io.TextIOWrapper(open_bytes(path), "utf-8-sig", "surrogateescape", newline="") as text:
        quote = '"' if is_quoted else None
        reader = csv.reader(_lines(path, text), delimiter=separator, quotechar=quote, strict=strict)
        first = 1
        try:
            for cells in reader:
                yield first, reader.line_num, cells
                first = reader.line_num + 1
        except csv.Error as error:
            raise FileError(
                f"{path}, line {first}: a quoted cell does not end properly ({error}). "
                'Inside quotes, write " as "".'
            ) from None


def _lines(path: Path, text: io.TextIOWrapper) -> Iterator[str]:
    for number, line in enumerate(iter(lambda: text.readline(MAX_BYTES + 1), ""), start=1):
        try:
            size = len(line.encode())
        except UnicodeEncodeError:
            raise FileError(
                f"{path}, line {number}: this is not UTF-8 text. Save the file as CSV UTF-8."
            ) from None
        if size > MAX_BYTES:
            raise FileError(f"{path}, line {number}: the row is over {MAX_BYTES:,} bytes long")
        yield line
