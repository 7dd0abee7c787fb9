"""What the groups of settings are made of."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict
from pydantic.fields import FieldInfo


class Group(BaseModel):
    """The settings of one concern. A field's description is the help of its flag."""

    model_config = ConfigDict(
        extra="forbid",
        hide_input_in_errors=True,
        allow_inf_nan=False,
        coerce_numbers_to_str=True,
        defer_build=True,
    )


@dataclass(frozen=True)
class Flag:
    """Annotates a field with how its flag is shown."""

    metavar: str | None = None
    short: str | None = None


@dataclass(frozen=True)
class Table:
    """Annotates a field that maps names to values. Entries from all sources are merged.

    As text, a table is a JSON object or `NAME=VALUE,NAME=VALUE`. With `free_text`, a value may hold
    commas and equals signs, so each text is one entry.
    """

    free_text: bool = False

    def parse(self, value: Any) -> Any:
        """A flat dict, or the value as it came if it is no table, for the field's type to judge."""
        texts = [value] if isinstance(value, str) else value
        if isinstance(texts, list) and all(isinstance(text, str) for text in texts):
            if len(texts) == 1 and "=" not in texts[0] and "{" not in texts[0]:
                return texts[0]
            value = dict(entry for text in texts for entry in self._entries(text))
        return dict(_dotted(value)) if isinstance(value, Mapping) else value

    def _entries(self, text: str) -> Iterator[tuple[str, Any]]:
        if text.lstrip().startswith("{"):
            yield from json.loads(text).items()
            return
        for entry in [text] if self.free_text else text.split(","):
            # A class may be named "<=50K", and a password may end in "=".
            name, equals, value = entry.partition("=") if self.free_text else entry.rpartition("=")
            if not equals:
                raise ValueError("write each entry as NAME=VALUE")
            yield name.strip(), value if self.free_text else value.strip()


def table_of(field: FieldInfo) -> Table | None:
    return next((item for item in field.metadata if isinstance(item, Table)), None)


def _dotted(table: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """TOML reads `user.age = 1` as nested tables; the user meant one name."""
    for name, value in table.items():
        if isinstance(value, Mapping):
            yield from _dotted(value, f"{prefix}{name}.")
        else:
            yield f"{prefix}{name}", value


def _split_commas(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    if value.lstrip().startswith("["):
        return json.loads(value)
    return [name.strip() for name in value.split(",") if name.strip()]


Names = Annotated[tuple[str, ...], BeforeValidator(_split_commas), Flag("NAME,..")]
