"""What a place must offer to hold snapshots. `str()` of it is how the user names it."""

from collections.abc import Iterable, Mapping
from typing import Protocol

# A write that was begun this long ago and never finished has lost its writer.
ABANDONED_SECONDS = 3600


class Blobs(Protocol):
    def names(self) -> Iterable[str]:
        """Every blob that was written in full."""

    def get(self, names: Iterable[str]) -> dict[str, bytes]:
        """Those of these blobs that still exist."""

    def put(self, blobs: Mapping[str, bytes]) -> None:
        """Store each blob durably, and either whole or not at all."""

    def delete(self, names: Iterable[str]) -> None:
        """Remove these blobs, if they exist, and what abandoned writes left behind."""
