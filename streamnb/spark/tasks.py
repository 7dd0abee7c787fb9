"""Fitting and scoring a DataFrame: the part that runs on executors, on Arrow batches."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from streamnb.events import Decoder
from streamnb.model import Model, from_bytes

SUMS = pa.schema({"model": pa.binary(), "problem": pa.string()})


class Columns(NamedTuple):
    """The names of a task's feature columns, and which parts of nested ones to use."""

    names: Sequence[str]
    include: Sequence[str] = ()
    exclude: Sequence[str] = ()

    def records(self, table: pa.Table, model: Model) -> list[dict[str, Any]] | None:
        """A table with arrays or maps as flattened events; None if it can be used as it is."""
        if not any(pa.types.is_nested(kind) for kind in table.schema.types):
            return None
        decoder = Decoder("", "", self.include, self.exclude, model.features)
        return [decoder.consume(row)[1] for row in table.to_pylist(maps_as_pydicts="lossy")]


def learn(
    empty: bytes, columns: Columns, batches: Iterable[pa.RecordBatch]
) -> Iterator[pa.RecordBatch]:
    """Sum up one partition, whose last column is the label."""
    model = from_bytes(empty)
    try:
        for batch in batches:
            *features, labels = _labelled(batch).columns
            table = pa.table(features, names=columns.names)
            if (records := columns.records(table, model)) is None:
                model.learn_many(table, labels)
            else:
                for x, y in zip(records, labels.to_pylist(), strict=True):
                    model.learn_one(x, y)
    except ValueError as error:
        # As a row, it reaches the user as one message, and Spark does not try the task again.
        yield pa.RecordBatch.from_pylist([{"problem": str(error)}], SUMS)
    else:
        if model.records:
            yield pa.RecordBatch.from_pylist([{"model": model.to_bytes()}], SUMS)


def _labelled(batch: pa.RecordBatch) -> pa.RecordBatch:
    labels = batch.column(batch.num_columns - 1)
    missing = labels.is_null(nan_is_null=True)
    if pa.types.is_string(labels.type) or pa.types.is_large_string(labels.type):
        missing = pc.or_kleene(missing, pc.equal(labels, ""))
    return batch.filter(pc.invert(missing)) if missing.true_count else batch


def score(
    stored: bytes, columns: Columns, batches: Iterable[Sequence[pa.Array]]
) -> Iterator[pa.StructArray]:
    """For each row, the position of the predicted class and then every class's probability."""
    model = from_bytes(stored)
    classes = model.classes
    for arrays in batches:
        table = pa.table(arrays[: len(columns.names)], names=columns.names)
        if (records := columns.records(table, model)) is None:
            shares = [column.to_numpy() for column in model.predict_proba_many(table).columns]
        else:
            rows = [model.predict_proba_one(x) for x in records]
            shares = [np.array([row[label] for row in rows]) for label in classes]
        if not (model.costs or model.threshold):
            chosen = pa.array(np.argmax(shares, axis=0))
        elif records is None:
            chosen = pc.index_in(model.predict_many(table), pa.array(classes)).combine_chunks()
        else:
            chosen = pa.array([classes.index(model.predict_one(x)) for x in records])
        probabilities = pa.StructArray.from_arrays(shares, list(map(str, classes)))
        yield pa.StructArray.from_arrays(
            [chosen.cast(pa.int32()), probabilities], ["chosen", "shares"]
        )
