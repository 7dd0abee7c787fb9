"""Reading back what a pipeline wrote: predictions, dead letters, and the labels that follow."""

from base64 import b64decode
from collections import OrderedDict
from collections.abc import Hashable
from contextlib import suppress
from typing import Annotated, Any

from pydantic import BaseModel, Field

from streamnb.dashboard.quality import Judged
from streamnb.dashboard.tails import Record
from streamnb.model.limits import MAX_CLASSES
from streamnb.pipeline.outcome import Refusal

WAITING_RECORDS = 200_000  # on each side of the join


class Source(BaseModel):
    topic: Annotated[str, Field(max_length=250)]
    partition: Annotated[int, Field(ge=0, lt=2**31)]
    offset: Annotated[int, Field(ge=0, lt=2**63)]


class Prediction(BaseModel):
    id: Any = None
    prediction: str | None
    probabilities: Annotated[
        dict[str, Annotated[float, Field(ge=0, le=1)]], Field(max_length=MAX_CLASSES)
    ]
    source: Source


class DeadLetter(BaseModel):
    reason: Annotated[str, Field(max_length=60)]
    detail: str
    source: Source
    value: str = ""
    value_base64: str = ""


def read_predictions(records: list[Record], topic: str) -> list[tuple[Record, Prediction]]:
    """Those about `topic`. Whatever else has been written among them is passed over."""
    found = []
    for record in records:
        with suppress(ValueError):
            message = Prediction.model_validate_json(record.value)
            if message.source.topic == topic:
                found.append((record, message))
    return found


class DeadLetters:
    """A learner and a scorer both refuse a bad record. It counts once."""

    def __init__(self) -> None:
        self._seen = OrderedDict[int, None]()

    def read_new(self, records: list[Record]) -> list[Refusal]:
        found = []
        for record in records:
            with suppress(ValueError):
                letter = DeadLetter.model_validate_json(record.value)
                value = letter.value.encode() or b64decode(letter.value_base64)
                where = letter.source.topic, letter.source.partition, letter.source.offset
                if hash((where, value)) not in self._seen:
                    _keep(self._seen, (where, value), None)
                    found.append(Refusal(letter.reason, letter.detail, *where, record.key, value))
        return found


class LateLabels:
    """Pairs predictions with labels by key, whichever comes first. The oldest make way."""

    def __init__(self) -> None:
        self._predictions = OrderedDict[int, tuple[str | None, dict[str, float]]]()
        self._labels = OrderedDict[int, str]()

    def add_prediction(self, key: bytes, message: Prediction) -> str | None:
        """Return the label if that came first."""
        label = self._labels.pop(hash(key), None)
        if label is None:
            _keep(self._predictions, key, (message.prediction, message.probabilities))
            # A prediction's size grows with the classes.
            while len(self._predictions) * max(2, len(message.probabilities)) > 2 * WAITING_RECORDS:
                self._predictions.popitem(last=False)
        return label

    def add_label(self, key: bytes, label: str) -> Judged | None:
        predicted = self._predictions.pop(hash(key), None)
        if predicted is None:
            _keep(self._labels, key, label)
        return (label, *predicted) if predicted else None


def _keep(waiting: OrderedDict[int, Any], key: Hashable, value: Any) -> None:
    waiting[hash(key)] = value  # a key can be long
    if len(waiting) > WAITING_RECORDS:
        waiting.popitem(last=False)
