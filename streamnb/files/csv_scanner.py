"""Arrow's CSV parser, set up for one file by a first pass that also tallies each column."""

from collections.abc import Container, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice

import pyarrow as pa
from pyarrow import csv

from streamnb.events.limits import MAX_BYTES
from streamnb.files.csv_columns import MISSING, Tally, are_decimals
from streamnb.files.csv_layout import Layout
from streamnb.files.source import FileError, is_gzipped

# Arrow reads some 32 blocks ahead, so small blocks keep memory flat from a few megabytes on.
_BLOCK_BYTES = 128 * 1024
_BLOCK_BYTES_PER_COLUMN = 2 * 1024

Survey = tuple[list[Tally], int]


class Scanner:
    """Call `survey`, then `batches`. A column is text, or floats if all of it parses as such."""

    def __init__(self, layout: Layout, literal_columns: Container[int]) -> None:
        """The literal columns are never parsed as floats, which would lose their spelling."""
        self.layout = layout
        self._literal_columns = literal_columns
        wanted = max(_BLOCK_BYTES, _BLOCK_BYTES_PER_COLUMN * len(layout.header))
        self._block_bytes = min(wanted, MAX_BYTES)
        self._only_blanks_are_ragged = False
        self._float_columns: set[int] = set()

    def survey(self) -> Survey:
        """A tally for each column, and the number of rows."""
        self._float_columns = set()
        if self.layout.separator == ",":
            # The quick way bets that a column which starts as decimals goes on so.
            with suppress(pa.ArrowInvalid):
                self._float_columns = {
                    index
                    for batch in islice(self.batches(), 1)
                    for index, cells in enumerate(batch.columns)
                    if index not in self._literal_columns and are_decimals(cells)
                }
                return self._tally()
            self._float_columns = set()
        try:
            return self._tally_adapting()
        except FileError:
            if self.layout.separator != "\t":
                raise
        # Spreadsheets quote the cells of TSV, but in its other form a quote is just text.
        self.layout = replace(self.layout, is_quoted=False)
        self._only_blanks_are_ragged = False
        return self._tally_adapting()

    def batches(self) -> Iterator[pa.RecordBatch]:
        layout = self.layout
        types = {
            str(index): pa.float64() if index in self._float_columns else pa.string()
            for index in range(len(layout.header))
        }
        reading = csv.ReadOptions(
            use_threads=False,
            block_size=self._block_bytes,
            skip_rows=layout.header_end,
            column_names=list(types),
        )
        parsing = csv.ParseOptions(
            delimiter=layout.separator,
            quote_char='"' if layout.is_quoted else False,
            newlines_in_values=True,
            invalid_row_handler=(lambda row: "skip") if self._only_blanks_are_ragged else None,
        )
        converting = csv.ConvertOptions(
            column_types=types, null_values=MISSING, strings_can_be_null=True
        )
        with pa.input_stream(layout.path, "gzip" if is_gzipped(layout.path) else None) as stream:
            yield from csv.open_csv(stream, reading, parsing, converting)

    def _tally(self) -> Survey:
        tallies = [Tally() for _ in self.layout.header]
        total = 0
        for batch in self.batches():
            for tally, cells in zip(tallies, batch.columns, strict=True):
                tally.add(cells, total)
            total += batch.num_rows
        if any(tally.spans_lines for tally in tallies):
            # Arrow lets a stray quote swallow the rows after it in silence.
            self.layout.check_rows(strict=True)
        return tallies, total

    def _tally_adapting(self) -> Survey:
        """Arrow names no line. If no row is at fault, then one is blank or longer than a block."""
        while True:
            try:
                return self._tally()
            except pa.ArrowInvalid:
                if not self._only_blanks_are_ragged:
                    self.layout.check_rows()
                    self._only_blanks_are_ragged = True
                elif not self.layout.line_of(0):
                    return [], 0
                elif self._block_bytes <= MAX_BYTES:
                    self._block_bytes *= 4
                else:
                    raise
