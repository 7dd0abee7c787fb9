"""Scoring Gaussian columns with Spark's own arithmetic, so that no row crosses into Python."""

from collections.abc import Mapping

import numpy as np
from pyspark.sql import Column, DataFrame, functions, types

from streamnb.model import Model
from streamnb.model.likelihoods.gaussian import Gaussian

# Features times classes. Much past this, Spark runs the expression slower than Arrow batches.
MOST_TERMS = 32
SPARE = "_streamnb_"


def score_curves(
    model: Model, df: DataFrame, columns: Mapping[str, Column]
) -> tuple[DataFrame, Column, Column] | None:
    """`df` with working columns, the predicted class's position, and the probabilities.

    None if the model is more than a few normal curves and their likeliest class.
    """
    sums, classes = model._engine.sums, model.classes
    features = [sums.features.get(name) for name in columns]
    gaussians = [each for each in features if type(each) is Gaussian and not each.has_gaps()]
    schema = df.select(*columns.values()).schema
    if (
        model.costs
        or model.threshold
        or len(gaussians) < len(features)
        or len(features) * len(classes) > MOST_TERMS
        or not all(isinstance(field.dataType, types.NumericType) for field in schema)
    ):
        return None
    curves = np.zeros((len(gaussians), len(classes), 5))
    for feature, into in zip(gaussians, curves, strict=True):
        feature.curves(into)
    priors = model.joint_log_likelihood({})
    inputs = {f"{SPARE}x{j}": column.cast("double") for j, column in enumerate(columns.values())}
    clipped, terms = {}, {label: [f"{priors[label]!r}D"] for label in classes}
    for x, by_class in zip(inputs, curves.tolist(), strict=True):
        low, high = by_class[0][3:]
        # To Spark, NaN is the greatest number. A null passes through both tests.
        clipped[x] = f"if({x} > {high!r}D, if(isnan({x}), null, {high!r}D), "
        clipped[x] += f"if({x} < {low!r}D, {low!r}D, {x}))"
        for label, (mean, curvature, peak, *_) in zip(sums.context.labels, by_class, strict=True):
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
