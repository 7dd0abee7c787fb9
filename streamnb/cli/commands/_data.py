"""What the commands that read a data file share."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated
from unicodedata import normalize

import typer

from streamnb.cli.terminal import progress_bar
from streamnb.errors import StreamnbError
from streamnb.events import Decoder
from streamnb.files import DataFile
from streamnb.settings import Settings

FileArgument = Annotated[
    Path,
    typer.Argument(metavar="FILE", help="A CSV, TSV, JSON Lines or Parquet file, gzipped or not."),
]


@contextmanager
def labelled_file(path: Path, settings: Settings) -> Iterator[DataFile]:
    with progress_bar(path.name) as on_progress:
        file = DataFile(path, Decoder.from_settings(settings), on_progress)
        file.require_columns()
        yield file


def check_output(out: Path, *inputs: Path) -> None:
    if out.exists() and any(path.exists() and out.samefile(path) for path in inputs):
        raise StreamnbError(f"-o {out} would overwrite an input: name another file")


def label_notes(classes: Iterable[str], unlabelled: int) -> Iterator[str]:
    if unlabelled:
        yield f"rows with no label were left out: {unlabelled:,}"
    spellings = defaultdict(list)
    for label in classes:
        spellings[re.sub(r"[\s.]+$|^\s+", "", normalize("NFKC", label).casefold())].append(label)
    for alike in spellings.values():
        if len(alike) > 1:
            yield f"{' and '.join(map(repr, alike))} look alike, yet are separate classes"
