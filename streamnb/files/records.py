"""Columns to rows."""

from collections.abc import Iterator
from typing import Any


def records_of(names: list[str], columns: list[list[Any]]) -> Iterator[dict[str, Any]]:
    """One record per row of equally long columns, without its missing values."""
    for row in range(len(columns[0]) if columns else 0):
        yield _record(names, columns, row)


def _record(names: list[str], columns: list[list[Any]], row: int) -> dict[str, Any]:
    record = {}
    for index in range(len(names)):
        column = columns[index]
        value = column[row]
        if value is not None:
            record[names[index]] = value
    return record
