"""A model run over a file: to be judged, to learn, or to predict."""

from collections import deque
from collections.abc import Iterator
from typing import Any

from streamnb.files.data_file import DataFile
from streamnb.files.reservoir import Reservoir
from streamnb.files.source import FileError
from streamnb.model import Model, TooManyClassesError
from streamnb.scoring import Scorecard

REHEARSED_ROWS = 20_000
REHEARSED_CELLS = 500_000


def evaluate(model: Model, file: DataFile, label_delay: int = 0) -> dict[str, Any]:
    """Predict each row, then learn it once `label_delay` more rows have been predicted."""
    card = Scorecard()
    records, unlabelled = _learn(model, file, card, label_delay, None)
    return {"records": records, "unlabelled": unlabelled, **card.summary()}


def train(model: Model, file: DataFile) -> int:
    """Learn every row that has a label. Returns how many had none."""
    # Files are often sorted. With a half-life, though, the end is what the user wants fitted.
    sample = None if model.half_life else Reservoir(REHEARSED_CELLS, REHEARSED_ROWS)
    unlabelled = _learn(model, file, None, 0, sample)[1]
    if sample is not None:
        model.rehearse(sample.shuffled())
    return unlabelled


def predict(model: Model, file: DataFile) -> Iterator[tuple[Any, Any, dict[Any, float]]]:
    """Each row's id, predicted class and probabilities."""
    classify = model.classify_one
    for position, event_id, features, _ in file:
        try:
            prediction, probabilities = classify(features)
        except ValueError as error:
            raise _refusal(file, position, error) from None
        yield event_id, prediction, probabilities


def _learn(
    model: Model, file: DataFile, card: Scorecard | None, delay: int, sample: Reservoir | None
) -> tuple[int, int]:
    waiting: deque[tuple[int, Any, dict[str, Any], str | None]] = deque()
    classify, learn = model.classify_one, model.learn_one
    records = unlabelled = position = 0
    try:
        for event in file:
            position, _, features, label = event
            records += 1
            if label is None:
                unlabelled += 1
            elif card is not None:
                prediction, probabilities = classify(features)
                card.judge(label, prediction, probabilities)
            if delay:
                waiting.append(event)
                if records <= delay:
                    continue
                position, _, features, label = waiting.popleft()
            if label is not None:
                learn(features, label)
                if card is not None:
                    card.reveal(label)
                elif sample is not None:
                    sample.offer((features, label), len(features))
    except ValueError as error:
        raise _refusal(file, position, error) from None
    if records == unlabelled:
        raise file.no_labels()
    return records, unlabelled


def _refusal(file: DataFile, position: int, error: ValueError) -> FileError:
    if isinstance(error, TooManyClassesError):
        return file.error_at(position, f"in {file.decoder.label!r}, {error}")
    return file.error_at(position, error)
