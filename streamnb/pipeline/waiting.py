"""Records that wait for their other half, kept so that a snapshot stores each only once.

They are grouped by arrival into segments. A stored segment never changes: each snapshot names the
segments it uses, with one bit per record that says whether it still waits. Compiled.
"""

import struct
import zlib
from base64 import b64decode, b64encode
from collections.abc import Callable, Container, Mapping

import numpy as np

from streamnb.snapshots.format import Damaged, seal, unseal
from streamnb.snapshots.names import Name, parse, segment_name

SEGMENT_BYTES = 4 << 20
OVERHEAD_BYTES = 190  # what Python spends on a waiting record, beyond its own bytes

_HEADER = struct.Struct("<dqIII")  # time, offset, and the lengths of key, value and note
_HEADER_BYTES = _HEADER.size
_pack = _HEADER.pack
_unpack = _HEADER.unpack_from

Entry = tuple[float, int, bytes, bytes]  # time, offset, value, note


class Segment:
    def __init__(self) -> None:
        self.records: dict[bytes, bytes] = {}  # those that still wait, oldest first
        self.size = 0
        self.name: Name | None = None  # once stored
        self.stored_keys: list[bytes] = []

    def to_bytes(self) -> bytes:
        assert self.name is not None
        return seal(self.name, {}, b"".join(self.records.values()))

    def bitmap(self) -> str:
        """Which of the stored records still wait; empty if all do."""
        if len(self.records) == len(self.stored_keys):
            return ""
        bits = np.packbits(
            np.frombuffer(bytes([k in self.records for k in self.stored_keys]), "u1")
        )
        return b64encode(zlib.compress(bits.tobytes(), 1)).decode()


class Waiting:
    """At most one record for each key."""

    def __init__(self) -> None:
        self.size = 0
        self._segment_of: dict[bytes, Segment] = {}
        self._open = Segment()
        self._segments = [self._open]

    def __len__(self) -> int:
        return len(self._segment_of)

    def holds(self, key: bytes) -> bool:
        return key in self._segment_of

    def add(self, key: bytes, time: float, offset: int, value: bytes, note: bytes) -> None:
        """Keep a record under a key that holds none."""
        if self._open.size >= SEGMENT_BYTES:
            self._open_segment()
        header = _pack(time, offset, len(key), len(value), len(note))
        self._insert(self._open, key, b"".join((header, key, value, note)))

    def take(self, key: bytes) -> Entry | None:
        if key not in self._segment_of:
            return None
        record = self._remove(key)
        time, offset, key_length, value_length, _ = _unpack(record)
        start = _HEADER_BYTES + key_length
        end = start + value_length
        return time, offset, record[start:end], record[end:]

    def drop_oldest(self, before: float, down_to: float) -> int:
        """Drop records in order of arrival, while they are older or take more room than this."""
        doomed = []
        size = self.size
        for segment in self._segments:
            for key, record in segment.records.items():
                if size <= down_to and _unpack(record)[0] >= before:
                    break
                doomed.append(key)
                size -= len(record) + OVERHEAD_BYTES
            else:
                continue
            break
        for key in doomed:
            self._remove(key)
        return len(doomed)

    def prepare(self, snapshot: Name, stored: Container[str]) -> list[Segment]:
        """Tidy the segments for this snapshot, and return those that must be stored with it."""
        kept: list[Segment] = []
        for segment in self._segments:
            if not segment.records:
                continue
            # Merging neighbours of like size keeps segments few, and rewrites each record seldom.
            while kept and _worth_merging(kept[len(kept) - 1], segment):
                segment = self._merge(kept.pop(), segment)
            kept.append(segment)
        unstored = []
        for segment in kept:
            mostly_gone = len(segment.records) * 2 < len(segment.stored_keys)
            if segment.name is None or mostly_gone or str(segment.name) not in stored:
                segment.name = segment_name(snapshot)
                segment.records = dict(segment.records)  # a dict never shrinks by itself
                segment.stored_keys = list(segment.records)
                unstored.append(segment)
        self._segments = kept
        self._open_segment()
        return unstored

    def references(self) -> dict[str, str]:
        """What a snapshot records, straight after `prepare`."""
        return {str(each.name): each.bitmap() for each in self._segments if each.records}

    def restore(self, references: Mapping[str, str], read: Callable[[str], bytes]) -> None:
        for text, bitmap in references.items():
            name = parse(text)
            if name is None:
                raise Damaged(f"a snapshot refers to {text!r}, which is no segment's name")
            self._open.name = name
            self._load(self._open, unseal(name, read(text))[1], bitmap)
            self._open_segment()

    def _load(self, segment: Segment, data: bytes, bitmap: str) -> None:
        bits = zlib.decompress(b64decode(bitmap)) if bitmap else b""
        waits = np.unpackbits(np.frombuffer(bits, "u1")).tolist()
        start = 0
        while start < len(data):
            _, _, key_length, value_length, note_length = _unpack(data, start)
            key_start = start + _HEADER_BYTES
            end = key_start + key_length + value_length + note_length
            key = data[key_start : key_start + key_length]
            position = len(segment.stored_keys)
            if not bitmap or (position < len(waits) and waits[position]):
                self._insert(segment, key, data[start:end])
            segment.stored_keys.append(key)
            start = end

    def _open_segment(self) -> None:
        self._open = Segment()
        self._segments.append(self._open)

    def _insert(self, segment: Segment, key: bytes, record: bytes) -> None:
        self._segment_of[key] = segment
        segment.records[key] = record
        size = len(record) + OVERHEAD_BYTES
        segment.size += size
        self.size += size

    def _remove(self, key: bytes) -> bytes:
        segment = self._segment_of.pop(key)
        record = segment.records.pop(key)
        size = len(record) + OVERHEAD_BYTES
        segment.size -= size
        self.size -= size
        return record

    def _merge(self, older: Segment, newer: Segment) -> Segment:
        for key in newer.records:
            self._segment_of[key] = older
        older.records.update(newer.records)
        older.size += newer.size
        older.name = None
        return older


def _worth_merging(older: Segment, newer: Segment) -> bool:
    return older.size <= 2 * newer.size and older.size + newer.size <= SEGMENT_BYTES
