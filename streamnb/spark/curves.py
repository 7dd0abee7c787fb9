"""Scoring Gaussian columns with Spark's own arithmetic, so that no row crosses into Python."""

from collections.abc import Mapping

from pyspark.sql import Column, DataFrame, functions, types

from streamnb.model import Model
from streamnb.model.gaussians import curves_of

# Features times classes. Much past this, Spark runs the expression slower than Arrow batches.
MOST_TERMS = 32
SPARE = "_streamnb_"


def score_curves(
    model: Model, df: DataFrame, columns: Mapping[str, Column]
) -> tuple[DataFrame, Column, Column] | None:
    """`df` with working columns, the predicted class's position, and the probabilities.

    None if the model is more than a few normal curves and their likeliest class.
    """
    classes, curves = model.classes, curves_of(model, list(columns))
    schema = df.select(*columns.values()).schema
    if (
        model.costs
        or model.threshold
        or curves is None
        or len(columns) * len(classes) > MOST_TERMS
        or not all(isinstance(field.dataType, types.NumericType) for field in schema)
    ):
        return None
    priors = model.joint_log_likelihood({})
    inputs = {f"{SPARE}x{j}": column.cast("double") for j, column in enumerate(columns.values())}
    clipped, terms = {}, {label: [f"{priors[label]!r}D"] for label in classes}
    for x, by_class in zip(inputs, curves.tolist(), strict=True):
        low, high = by_class[0][3:]
        # To Spark, NaN is the greatest number. A null passes through both tests.
        clipped[x] = f"if({x} > {high!r}D, if(isnan({x}), null, {high!r}D), "
        clipped[x] += f"if({x} < {low!r}D, {low!r}D, {x}))"
        for label, (mean, curvature, peak, *_) in zip(classes, by_class, strict=True):
            gap = f"({x} - {mean!r}D)"
            terms[label].append(f"coalesce({peak!r}D - {gap} * {gap} * {curvature!r}D, 0D)")
    scores = {f"{SPARE}s{c}": " + ".join(terms[label]) for c, label in enumerate(classes)}
    top = f"{SPARE}top"
    odds = {f"{SPARE}o{c}": f"exp({score} - {top})" for c, score in enumerate(scores)}
    df = df.withColumns(inputs)
    for step in clipped, scores, {top: f"greatest({', '.join(scores)}, {SPARE}s0)"}, odds:
        df = df.withColumns({name: functions.expr(sql) for name, sql in step.items()})
    cases = " ".join(f"WHEN {score} THEN {c}" for c, score in enumerate(scores))
    shares = [
        functions.expr(f"{own} / ({' + '.join(odds)})").alias(str(label))
        for own, label in zip(odds, classes, strict=True)
    ]
    return df, functions.expr(f"CASE {top} {cases} END"), functions.struct(*shares)
