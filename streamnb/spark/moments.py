"""Fitting Gaussian columns with Spark's own aggregates, so that no row crosses into Python."""

from collections.abc import Sequence

import numpy as np
from pyspark.sql import DataFrame, functions, types

from streamnb.events import Decoder
from streamnb.model import Model, limits, values
from streamnb.model.gaussians import from_moments

# The rounding of a plain sum would give a constant column a variance.
LEAST_DEVIATION_PER_MEAN = 1e-4
# Much past this, the aggregates are slower than Arrow batches.
MOST_FEATURES = 16


def fit_moments(empty: Model, df: DataFrame, names: Sequence[str]) -> Model | None:
    """Fit the columns of `df`, of which the last is the label. None if it takes reading the rows.

    That is so for many features or other kinds, for a bad value, and where digits would be lost.
    """
    *features, label = df.schema
    kind_of = Decoder(features=empty.features).kind_of
    if not all(isinstance(field.dataType, types.NumericType) for field in features):
        return None
    if len(names) > MOST_FEATURES or any(kind_of(name) not in (None, "gaussian") for name in names):
        return None
    numbers = [f"nanvl(double({field.name}), null)" for field in features]
    wanted = [f"{statistic}({x})" for x in numbers for statistic in ("count", "sum", "var_pop")]
    groups = df.groupBy(label.name).agg(
        functions.count("*"), functions.expr(f"array({', '.join(wanted)})")
    )
    most = limits.MAX_CLASSES
    rows = [row for row in groups.limit(most + 3).collect() if not values.is_missing(row[0])]
    if not 0 < len(rows) <= most or not isinstance(rows[0][0], (str, int, float)):
        return None
    table = np.array([[cell or 0.0 for cell in row[2]] for row in rows])
    seen, total, variance = table.reshape(len(rows), len(names), 3).T
    mean = total / np.maximum(seen, 1)
    if not _is_sound(seen, mean, variance):
        return None
    moments = np.array([seen.T, mean.T, (seen * variance).T])
    return from_moments(empty, {row[0]: row[1] for row in rows}, list(names), moments)


def _is_sound(seen: np.ndarray, mean: np.ndarray, variance: np.ndarray) -> bool:
    """Each array has a row for each column, and a column for each class."""
    with np.errstate(all="ignore"):
        if not (abs(mean) + np.sqrt(seen * variance) <= limits.MAX_MAGNITUDE).all():
            return False
    shares = seen / np.maximum(seen.sum(axis=1, keepdims=True), 1)
    centre = (shares * mean).sum(axis=1, keepdims=True)
    pooled = (shares * (variance + (mean - centre) ** 2)).sum(axis=1, keepdims=True)
    return bool((np.sqrt(pooled) >= LEAST_DEVIATION_PER_MEAN * abs(centre)).all())
