"""Why a record gives no event."""

from streamnb.errors import StreamnbError


class Refused(ValueError):
    """The record is at fault. `reason` is a short fixed slug; `str()` gives the detail."""

    def __init__(self, reason: str, detail: str) -> None:
        super().__init__(reason, detail)
        self.reason = reason
        self.detail = detail

    def __str__(self) -> str:
        return self.detail


class Skipped(Refused):
    """The record is sound but holds no event, as with a deleted row. It needs no dead letter."""


class RegistryError(StreamnbError):
    """The Schema Registry failed, not the record: decode the same record again, or stop."""

    def __init__(self, message: str, retriable: bool) -> None:
        super().__init__(message)
        self.retriable = retriable
