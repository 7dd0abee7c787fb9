"""Seconds to fit and to score on local Spark, beside Spark ML's Gaussian NaiveBayes.

Both start from a cached DataFrame, and caching is not timed. Spark ML is timed twice: on vectors
that were assembled and cached beforehand, and with its VectorAssembler inside the timing. Ratios
are to each. Fitting ends with the model on the driver. Scoring sums every row's prediction
and its probability of class 1. Each figure is the best of the rounds, so Java and Python are warm.

"On Arrow" is the path that other kinds of feature take, forced here on the same numbers.
"""

import argparse
import os
import time
from unittest.mock import patch

from pyspark.ml.classification import NaiveBayes
from pyspark.ml.feature import VectorAssembler
from pyspark.ml.functions import vector_to_array
from pyspark.sql import SparkSession, functions

from streamnb.spark import fit, frames, predict
from tests.engines.spark_session import environment


def cached(df):
    df.cache().count()
    return df


def best_of(rounds, work):
    seconds = []
    for _ in range(rounds):
        began = time.perf_counter()
        result = work()
        seconds.append(time.perf_counter() - began)
    return min(seconds), result


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    for name, default in {"rows": 5_000_000, "features": 10, "classes": 2, "rounds": 6}.items():
        parser.add_argument(f"--{name}", type=int, default=default)
    options = parser.parse_args()
    os.environ |= environment(kafka=False, tuned=True)
    spark = SparkSession.builder.getOrCreate()
    names = [f"f{number}" for number in range(options.features)]
    labels = spark.range(options.rows).selectExpr(f"int(rand(0) * {options.classes}) AS label")
    columns = [f"randn({seed}) + 0.6D * label AS {name}" for seed, name in enumerate(names, 1)]
    df = cached(labels.selectExpr("label", *columns))
    assemble = VectorAssembler(inputCols=names, outputCol="features").transform
    vectors = cached(assemble(df).select("label", "features"))
    results = {}

    def run(name, data, fitting, scoring, share):
        def totals():
            sums = functions.sum("prediction"), functions.sum(share)
            return scoring(model, data).agg(*sums).first()

        fit_seconds, model = best_of(options.rounds, lambda: fitting(data))
        score_seconds, (predicted, _) = best_of(options.rounds, totals)
        results[name] = fit_seconds, score_seconds, predicted / options.rows

    gaussian, share = NaiveBayes(modelType="gaussian"), vector_to_array("probability")[1]
    for name, data in ("cached vectors", vectors), ("assembling", assemble(df)):
        run(f"Spark ML, {name}", data, gaussian.fit, lambda m, rows: m.transform(rows), share)
        vectors.unpersist(blocking=True)  # or Spark would find it again
    peers = list(results.values())
    run("streamnb", df, fit, predict, "probabilities.1")
    with patch.multiple(frames, fit_moments=lambda *_: None, score_curves=lambda *_: None):
        run("streamnb, on Arrow", df, fit, predict, "probabilities.1")
    spark.stop()

    print(f"{options.rows:,} rows, {options.features} features, {options.classes} classes")
    ratios = f"{'x cached':>10}{'x assembling':>14}"
    print(f"{'':26}{'fit s':>9}{ratios}{'score s':>9}{ratios}")
    for name, own in results.items():
        assert abs(own[2] - peers[0][2]) < 1e-3, "the models disagree"
        cells = [
            f"{own[i]:9.2f}{peers[0][i] / own[i]:10.1f}{peers[1][i] / own[i]:14.1f}" for i in (0, 1)
        ]
        print(f"{name:26}{''.join(cells)}")


if __name__ == "__main__":
    main()
