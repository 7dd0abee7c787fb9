"""Printing for people. Names and values come from data, so none of it is read as markup."""

import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import orjson

from streamnb.cli.app import printable

_LONGEST_CELL = 60


def print_json(document: Any) -> None:
    options = orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE
    sys.stdout.flush()
    sys.stdout.buffer.write(orjson.dumps(document, option=options))


def print_notes(notes: Iterable[str]) -> None:
    for note in notes:
        print(f"note: {printable(note)}", file=sys.stderr)


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """A titled table. Numbers are set right, with four significant digits."""
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    rows = list(rows)
    table = Table(box=box.SIMPLE_HEAD, show_edge=False)
    for index, heading in enumerate(header):
        is_text = any(isinstance(row[index], str) for row in rows)
        table.add_column(
            Text(_cell(heading)), justify="left" if is_text else "right", overflow="fold"
        )
    for row in rows:
        table.add_row(*(Text(_cell(value)) for value in row))
    # Output that goes to a file or a pipe has no width to fit.
    console = Console(width=None if sys.stdout.isatty() else 1000)
    console.print(Text(printable(title), style="bold"))
    console.print(table)
    console.print()


class Percent(float):
    """A share, shown in a table as a percentage."""


def percent(share: float | None) -> Percent | None:
    return None if share is None else Percent(share)


@contextmanager
def progress_bar(description: str, wanted: bool = True) -> Iterator[Callable[[float], None] | None]:
    """A function to call with the share done, if there is a terminal to show it on."""
    if not (wanted and sys.stderr.isatty()):
        yield None
        return
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(escape(printable(description)), total=None)
        yield lambda share: bar.update(task, total=1.0, completed=share)


def _cell(value: object) -> str:
    if value is None:
        return "-"
    if isinstance(value, Percent):
        return f"{value:.2%}"
    if isinstance(value, int | float):
        return f"{value:,.0f}" if 1e3 <= abs(value) < 1e15 else f"{value:.4g}"
    text = printable(str(value)[: _LONGEST_CELL + 1]).replace("\n", r"\n")
    return text if len(text) <= _LONGEST_CELL else f"{text[:_LONGEST_CELL]}..."
