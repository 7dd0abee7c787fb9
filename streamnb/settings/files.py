"""Reading files and reporting on them."""

from pathlib import Path
from typing import Annotated

from pydantic import Field

from streamnb.settings.fields import Flag, Group


class FileSettings(Group):
    label_delay: int = Field(
        0, ge=0, le=10**9, description="Learn each label this many records late."
    )
    out: Annotated[Path | None, Flag("FILE", short="-o")] = Field(
        None, description="The file to write."
    )
    as_json: bool = Field(False, alias="json", description="Print JSON and nothing else.")
