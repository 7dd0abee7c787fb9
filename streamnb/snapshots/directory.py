"""Snapshots as files in one directory, which the processes of one host may share."""

import os
import time
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from streamnb.errors import StreamnbError
from streamnb.snapshots.blobs import ABANDONED_SECONDS

PARTIAL = ".streamnb-partial"


class DirectoryBlobs:
    def __init__(self, path: str | os.PathLike[str], create: bool = False) -> None:
        self._path = Path(path).expanduser()
        if self._path.exists() and not self._path.is_dir():
            raise StreamnbError(f"{self} is a file; snapshots need a directory or kafka:TOPIC")
        if create:
            self._path.mkdir(parents=True, exist_ok=True)

    def __str__(self) -> str:
        return str(self._path)

    def names(self) -> list[str]:
        try:
            return os.listdir(self._path)
        except FileNotFoundError:
            return []

    def get(self, names: Iterable[str]) -> dict[str, bytes]:
        found = {}
        for name in names:
            with suppress(FileNotFoundError):
                found[name] = (self._path / name).read_bytes()
        return found

    def put(self, blobs: Mapping[str, bytes]) -> None:
        try:
            for name, data in blobs.items():
                self._write(name, data)
            if blobs and os.name == "posix":
                self._sync_directory()
        except OSError as error:
            raise StreamnbError(f"cannot write a snapshot in {self}: {error.strerror}") from None

    def delete(self, names: Iterable[str]) -> None:
        for name in names:
            (self._path / name).unlink(missing_ok=True)
        for partial in self._path.glob(f".*{PARTIAL}"):
            with suppress(FileNotFoundError):
                if time.time() - partial.stat().st_mtime > ABANDONED_SECONDS:
                    partial.unlink()

    def _write(self, name: str, data: bytes) -> None:
        partial = self._path / f".{name}{PARTIAL}"
        try:
            with open(partial, "wb") as file:
                file.write(data)
                file.flush()
                os.fsync(file.fileno())
            partial.replace(self._path / name)
        except BaseException:
            with suppress(OSError):  # the first error is the one to report
                partial.unlink()
            raise

    def _sync_directory(self) -> None:
        directory = os.open(self._path, os.O_RDONLY)
        try:
            os.fsync(directory)
        finally:
            os.close(directory)
