"""What a column holds, judged from all of its cells, and its values as JSON would have them."""

import re
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

MISSING = ("", "NA", "N/A", "#N/A", "<NA>", "NaN", "nan", "NULL", r"\N")

_GROUPED = r"\d{1,3}(?:[,.' \xa0\u202f]\d{3})+(?:[.,]\d+)?"
_AMOUNT = rf"(?:{_GROUPED}|\d+(?:[.,]\d+)?)"
# The first of these forms that a cell matches is the one it has.
_FORMS = {
    # Missing among numbers, but a category among words.
    "placeholder": r"n/?a|nan|null|none|[?.-]",
    "code": r"0[0-9]+|[+-]?[0-9]{20,}",
    "integer": r"[+-]?[0-9]+",
    "fraction": r"[+-]?(?:(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:e[+-]?[0-9]+)?|inf|infinity)",
    "comma_or_thousands": r"[+-]?[1-9][0-9]{0,2},[0-9]{3}",
    "comma": r"[+-]?[0-9]+,[0-9]+(?:e[+-]?[0-9]+)?",
    "boolean": r"true|false",
    "address": r"\d{1,3}(?:\.\d{1,3}){3}",
    # A number dressed for reading: $5, 1,234.5, 12%, (3.5), 2.5 kg.
    "formatted": rf"[-\u2212(]?[$€£¥]? ?-?{_AMOUNT}\s?[%$€£¥]?[-)]?|-?\d+[.,]\d+\s[^\W\d]{{1,3}}",
}
_FORM = re.compile("|".join(f"(?P<{name}>{form})" for name, form in _FORMS.items()), re.IGNORECASE)
PLAIN_NUMBERS = frozenset({"code", "integer", "fraction"})
COMMA_NUMBERS = frozenset({"comma", "comma_or_thousands"})
_NUMBER_LIKE = PLAIN_NUMBERS | COMMA_NUMBERS | {"formatted"}

Reader = Callable[[pa.Array], list[Any]]


class Tally:
    """How many cells of one column have each form, and the first cell of each."""

    def __init__(self) -> None:
        self.counts: Counter[str] = Counter()
        self.first: dict[str, tuple[int, str]] = {}
        self.spans_lines = False
        self._words: set[str] = set()

    def add(self, cells: pa.Array, position: int) -> None:
        if self._add_plain_numbers(cells):
            return
        counted = cells.value_counts()
        for cell, count in zip(
            counted.field(0).to_pylist(), counted.field(1).to_pylist(), strict=True
        ):
            if cell is None or (text := cell.strip()) in MISSING:
                continue
            form = _form_of(text)
            self.counts[form] += count
            if form not in self.first:
                self.first[form] = position + cells.to_pylist().index(cell), text
            if form == "text":
                self.spans_lines = self.spans_lines or "\n" in cell or "\r" in cell
                if len(self._words) < 2:
                    self._words.add(text)

    @property
    def forms(self) -> set[str]:
        return self.counts.keys() - {"placeholder"}

    @property
    def is_codes(self) -> bool:
        """Digits that a number would not keep, as in 007, make a column text, unless very rare."""
        codes = self.counts["code"]
        return codes > 0 and codes * 50 >= self.counts["integer"] and not self.counts["fraction"]

    @property
    def is_mostly_numbers(self) -> bool:
        numbers = sum(self.counts[form] for form in _NUMBER_LIKE)
        others = sum(self.counts[form] for form in self.forms - _NUMBER_LIKE)
        # One word among many numbers, such as "unknown", may well outnumber them.
        return numbers > others or (len(self._words) == 1 and numbers > max(10, others / 10))

    def _add_plain_numbers(self, cells: pa.Array) -> bool:
        """Count a block in Arrow, if it is like those before it and they were all plain numbers."""
        if pa.types.is_floating(cells.type):
            self.counts["fraction"] += len(cells) - cells.null_count
            return True
        if not self.counts or not self.counts.keys() <= PLAIN_NUMBERS:
            return False
        form = "fraction" if "fraction" in self.counts else "integer"
        try:
            cells.cast(pa.float64() if form == "fraction" else pa.int64())
        except pa.ArrowInvalid:
            return False
        if form == "integer" and pc.any(pc.match_substring_regex(cells, "^0.")).as_py():
            return False
        self.counts[form] += len(cells) - cells.null_count
        return True


def are_decimals(cells: pa.Array) -> bool:
    """Whether all cells are plain numbers, and some have a decimal point."""
    if not pc.any(pc.match_substring(cells, ".")).as_py():
        return False
    try:
        cells.cast(pa.float64())
    except pa.ArrowInvalid:
        return False
    return True


def read_text(cells: pa.Array) -> list[Any]:
    return _convert_distinct(cells, str)


def read_booleans(cells: pa.Array) -> list[Any]:
    return _convert_distinct(cells, lambda text: {"true": True, "false": False}.get(text.lower()))


def read_integers(cells: pa.Array) -> list[Any]:
    return _read_numbers(cells, pa.int64(), int)


def read_floats(cells: pa.Array) -> list[Any]:
    return _read_numbers(cells, pa.float64(), float)


def read_comma_floats(cells: pa.Array) -> list[Any]:
    return _read_numbers(pc.replace_substring(cells, ",", "."), pa.float64(), float)


def _read_numbers(cells: pa.Array, kind: pa.DataType, convert: Callable[[str], Any]) -> list[Any]:
    with suppress(pa.ArrowInvalid):
        values: list[Any] = (cells if cells.type == kind else cells.cast(kind)).to_pylist()
        return values
    return _convert_distinct(
        cells, lambda text: None if _form_of(text) == "placeholder" else convert(text)
    )


def _convert_distinct(cells: pa.Array, convert: Callable[[str], Any]) -> list[Any]:
    encoded = cells.dictionary_encode(null_encoding="encode")
    texts = [(cell or "").strip() for cell in encoded.dictionary.to_pylist()]
    values = [None if text in MISSING else convert(text) for text in texts]
    return list(map(values.__getitem__, encoded.indices.to_pylist()))


def _form_of(text: str) -> str:
    match = _FORM.fullmatch(text)
    return (match and match.lastgroup) or "text"
