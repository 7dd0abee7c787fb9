"""Fit a model on Parquet files with Spark, judge it on a fifth of them, and save it.

    spark-submit consumers/spark_fit.py PARQUET LABEL MODEL_FILE

`streamnb run --model-file MODEL_FILE` goes on learning from it.
"""

import sys
from pathlib import Path

from pyspark.sql import SparkSession

import streamnb.spark


def main(spark: SparkSession, parquet: str, label: str, model_file: str) -> None:
    train, test = spark.read.parquet(parquet).randomSplit([4.0, 1.0], seed=0)
    model = streamnb.spark.fit(train, label=label)
    streamnb.spark.predict(model, test).groupBy(label, "prediction").count().show()
    Path(model_file).write_bytes(model.to_bytes())


if __name__ == "__main__":
    main(SparkSession.builder.appName("streamnb").getOrCreate(), *sys.argv[1:])
