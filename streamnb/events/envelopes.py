"""The wrappers that Kafka Connect and Debezium put around a row."""

from typing import Any

from streamnb.events.refusals import Refused, Skipped

_CONNECT_KEYS = frozenset({"schema", "payload"})
_DEBEZIUM_KEYS = frozenset(
    {"before", "after", "source", "op", "ts_ms", "ts_us", "ts_ns", "transaction"}
)
# What Debezium adds to a row when its ExtractNewRecordState transform removes the envelope.
_MARKS = ("__op", "__deleted")


def unwrap(record: dict[str, Any]) -> tuple[dict[str, Any], bool]:
    """The row inside, and whether it is a new one: an updated row must not be learned again."""
    if record.keys() == _CONNECT_KEYS and isinstance(record["schema"], dict | None):
        record = _row(record["payload"])
    if "op" in record and record.keys() <= _DEBEZIUM_KEYS and _is_change(record):
        operation = record["op"]
        return _row(record.get("after")), operation != "u"
    if any(mark in record for mark in _MARKS):
        operation = record.get("__op")
        deleted = operation == "d" or record.get("__deleted") in (True, "true")
        row = {name: value for name, value in record.items() if not name.startswith("__")}
        return _row(None if deleted else row), operation != "u"
    return record, True


def _is_change(record: dict[str, Any]) -> bool:
    return record["op"] in ("c", "r", "u", "d", "t") and any(
        isinstance(record.get(part), dict) for part in ("before", "after", "source")
    )


def _row(row: object) -> dict[str, Any]:
    if row is None:
        raise Skipped("deleted", "the record tells of a deleted row")
    if not isinstance(row, dict):
        raise Refused("not-an-object", "the envelope does not hold an object")
    return row
