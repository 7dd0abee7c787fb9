"""Files that appear whole or not at all, and predictions as CSV or JSON Lines."""

import csv
import io
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from itertools import islice
from pathlib import Path
from typing import IO, Any

import orjson

from streamnb.files.source import FileError

Prediction = tuple[Any, Any, dict[Any, float]]

_FORMULA = re.compile(r"\s*[=+@-]|[\t\r]")
_NUMBER = re.compile(r"[+-]?[0-9]+(\.[0-9]+)?")


@contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    """A file that takes the place of `path` only once the block ends without an error."""
    if path.is_dir():
        raise FileError(f"cannot write {path}: it is a directory")
    if path.exists() and not path.is_file():
        # A device or a pipe, such as /dev/stdout, must not be renamed over.
        with path.open("wb") as stream:
            yield stream
        return
    target = path.resolve()
    partial = target.with_name(f".{target.name}.{os.getpid()}.partial")
    try:
        with partial.open("wb") as file:
            if target.exists():
                partial.chmod(target.stat().st_mode)
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial.replace(target)
    except OSError as error:
        raise FileError(f"cannot write {path}: {error.strerror}") from None
    finally:
        if partial.exists():
            partial.unlink()


def write_json_lines(predictions: Iterable[Prediction], file: IO[bytes]) -> None:
    lines = (
        orjson.dumps({"id": event_id, "prediction": label, "probabilities": probabilities}) + b"\n"
        for event_id, label, probabilities in predictions
    )
    # Standard output may be unbuffered.
    while chunk := b"".join(islice(lines, 1_000)):
        file.write(chunk)


def write_csv(predictions: Iterable[Prediction], classes: list[Any], file: IO[bytes]) -> None:
    """A row without an id gets its number among the rows of data, from 1."""
    text = io.TextIOWrapper(file, "utf-8", newline="")
    # With "\r" in the line end, the writer quotes a cell that holds one.
    writer = csv.writer(text, lineterminator="\r\n")
    class_cell = cache(spreadsheet_text)
    try:
        writer.writerow(["id", "prediction", *(f"p({label})" for label in classes)])
        writer.writerows(
            [
                number if event_id is None else spreadsheet_text(event_id),
                class_cell(label),
                *map(probabilities.__getitem__, classes),
            ]
            for number, (event_id, label, probabilities) in enumerate(predictions, start=1)
        )
    finally:
        text.detach()


def spreadsheet_text(value: object) -> str:
    """A cell that a spreadsheet shows and does not run as a formula."""
    text = str(value)
    return f"'{text}" if _FORMULA.match(text) and not _NUMBER.fullmatch(text) else text
