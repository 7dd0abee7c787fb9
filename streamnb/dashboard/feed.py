"""The latest predictions and refusals, cut down to a size that is safe to keep."""

from collections import Counter, deque
from heapq import nlargest
from itertools import count
from typing import Any

from streamnb.dashboard.explanation import as_json, brief
from streamnb.pipeline.outcome import Outcome, Refusal, Sample

FEED_LENGTH = 14
SAMPLES_PER_SECOND = 2
MOST_PROBABILITIES = 4
LONGEST_RECORD = 4000  # a longer one is not offered to "Try it"
MOST_REFUSAL_REASONS = 30
REFUSAL_SAMPLES = 3


class Feed:
    def __init__(self) -> None:
        self.entries = deque[dict[str, Any]](maxlen=FEED_LENGTH)
        self._serials = count()

    def add(self, sample: Sample, outcome: Outcome, now: float) -> None:
        name = sample.key if sample.id is None else sample.id
        record = as_json(sample.features) if sample.features else None
        likeliest = nlargest(MOST_PROBABILITIES, sample.probabilities.items(), key=lambda p: p[1])
        self.entries.appendleft(
            {
                "serial": next(self._serials),
                "time": now,
                "id": None if name is None else brief(name),
                "partition": outcome.partition,
                "offset": sample.offset,
                "prediction": sample.prediction,
                "confidence": sample.probabilities.get(sample.prediction or ""),
                "probabilities": dict(likeliest),
                "label": sample.label,
                "explanation": sample.explanation,
                "record": record if record and len(record) <= LONGEST_RECORD else None,
            }
        )


class Refusals:
    def __init__(self) -> None:
        self.counts = Counter[str]()
        self._samples: dict[str, deque[dict[str, Any]]] = {}

    def add(self, refusals: list[Refusal], now: float) -> None:
        by_reason: dict[str, list[Refusal]] = {}
        for refusal in refusals:
            by_reason.setdefault(refusal.reason, []).append(refusal)
        for reason, own in by_reason.items():
            # Reasons are few, but anyone can write to a dead-letter topic.
            if reason not in self.counts and len(self.counts) >= MOST_REFUSAL_REASONS:
                reason = "other"
            self.counts[reason] += len(own)
            self._samples.setdefault(reason, deque(maxlen=REFUSAL_SAMPLES)).extendleft(
                {
                    "time": now,
                    "topic": refusal.topic,
                    "partition": refusal.partition,
                    "offset": refusal.offset,
                    "detail": brief(refusal.detail, 300),
                    "value": brief(refusal.value, 200),
                }
                for refusal in own[-REFUSAL_SAMPLES:]
            )

    def summary(self) -> list[dict[str, Any]]:
        return [
            {"reason": reason, "count": number, "samples": list(self._samples[reason])}
            for reason, number in self.counts.most_common()
        ]
