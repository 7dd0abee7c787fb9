"""What each file format's reader provides."""

import gzip
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import IO, Any, NamedTuple, Protocol, cast

from streamnb.errors import StreamnbError


class FileError(StreamnbError):
    """The file cannot be read as it stands."""


class Block(NamedTuple):
    """Consecutive rows, each a record or a line of JSON. None stands for a blank row."""

    rows: Iterable[dict[str, Any] | bytes | None]
    share_done: float


class Source(Protocol):
    columns: list[str] | None  # None if each row has its own

    def blocks(self) -> Iterator[Block]: ...

    def locate(self, position: int) -> str:
        """Where a person finds the row at this position, counted from 0 with blank rows."""


def is_gzipped(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(2) == b"\x1f\x8b"


def open_bytes(path: Path) -> IO[bytes]:
    return cast(IO[bytes], gzip.open(path)) if is_gzipped(path) else path.open("rb")
