"""The JSON that orjson does not read, and the reason when nothing does."""

import json
from typing import Any

import orjson

from streamnb.events.limits import MAX_DEPTH
from streamnb.events.refusals import Refused


def parse_leniently(value: bytes) -> Any:
    """Read NaN and Infinity as Python's `json.dumps` writes them, and skip a byte-order mark."""
    try:
        record = json.loads(value.decode("utf-8-sig"), parse_int=_as_orjson_would)
        # What is read here gets published later. This raises on half a surrogate pair.
        orjson.dumps(record)
    except UnicodeDecodeError as error:
        raise Refused("invalid-utf8", f"the record is not UTF-8 at byte {error.start}") from None
    except (RecursionError, orjson.JSONEncodeError) as error:
        if "recursion" in str(error).lower():
            raise too_deep() from None
        raise Refused("invalid-utf8", "the record escapes half of a surrogate pair") from None
    except ValueError as error:
        raise Refused("invalid-json", f"the record is not JSON: {error}") from None
    return record


def parse_keeping_digits(value: bytes) -> Any:
    """Read valid JSON with each integer as text, since those past 64 bits would be rounded."""
    return json.loads(value.decode("utf-8-sig"), parse_int=str)


def too_deep() -> Refused:
    return Refused("too-deep", f"the record is nested more than {MAX_DEPTH} levels deep")


def _as_orjson_would(digits: str) -> int | float:
    number = int(digits)
    return number if -(2**63) <= number < 2**64 else float(digits)
