"""Refused records go to a topic with their reason and source, unless nearly all are refused."""

from base64 import b64encode
from collections import Counter

import orjson

from streamnb.errors import StreamnbError
from streamnb.kafka.interface import Writer
from streamnb.pipeline.outcome import Refusal

KEPT_BYTES = 64 << 10  # even if every byte needs an escape, the dead letter fits in 1 MB
DETAIL_CHARACTERS = 1000
WINDOW_RECORDS = 1000
FIRST_RECORDS = 50  # enough to judge settings by that have never worked


class DeadLetters:
    def __init__(self, writer: Writer, topic: str, group: str, max_refused: float) -> None:
        self._writer = writer
        self._topic = topic
        self._group = group
        self._max_refused = max_refused
        # For each source topic, since its last full window.
        self._records: Counter[str] = Counter()
        self._refused: Counter[str] = Counter()
        self._latest: dict[str, list[Refusal]] = {}
        self._passed: set[str] = set()  # the topics of which a full window was good enough

    def post(self, source: str, records: int, refusals: list[Refusal]) -> None:
        """Send the refusals among `records` records from the topic `source`."""
        self._records[source] += records
        if refusals:
            self._refused[source] += len(refusals)
            self._latest[source] = refusals
            keys = [refusal.key and refusal.key[:KEPT_BYTES] for refusal in refusals]
            self._writer.send(self._topic, keys, [self._encode(each) for each in refusals])
        if self._records[source] >= WINDOW_RECORDS:
            self._judge(source)
            self._passed.add(source)
            del self._records[source], self._refused[source]
            self._latest.pop(source, None)

    def judge_early(self) -> None:
        """Do not wait for a first full window, which a short input never fills."""
        for source, seen in self._records.items():
            if seen >= FIRST_RECORDS and source not in self._passed:
                self._judge(source)

    def _judge(self, source: str) -> None:
        seen, refused = self._records[source], self._refused[source]
        if refused > seen * self._max_refused:
            self._writer.flush()
            refusals = self._latest[source]
            reason = Counter(each.reason for each in refusals).most_common(1)[0][0]
            example = next(each for each in refusals if each.reason == reason)
            raise StreamnbError(
                f"stopped, because {refused:,} of the last {seen:,} records in {source} were "
                f"refused, such as partition {example.partition} offset {example.offset} "
                f"({reason}): {_detail(example)}\nThey are in {self._topic}. Mend the settings "
                "and start again from the last snapshot, or pass them by with --max-refused 1"
            )

    def _encode(self, refusal: Refusal) -> bytes:
        source = {"topic": refusal.topic, "partition": refusal.partition, "offset": refusal.offset}
        letter = {
            "reason": refusal.reason,
            "detail": _detail(refusal),
            "source": source,
            "group": self._group,
            "truncated": len(refusal.value) > KEPT_BYTES,
        }
        kept = refusal.value[:KEPT_BYTES]
        try:
            letter["value"] = kept.decode()
        except UnicodeDecodeError:
            letter["value_base64"] = b64encode(kept).decode()
        return orjson.dumps(letter)


def _detail(refusal: Refusal) -> str:
    return refusal.detail[:DETAIL_CHARACTERS].encode(errors="backslashreplace").decode()
