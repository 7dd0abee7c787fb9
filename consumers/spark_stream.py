"""Learning from Kafka with Spark Structured Streaming, each event exactly once.

    spark-submit --packages org.apache.spark:spark-sql-kafka-0-10_2.13:SPARK_VERSION \\
        consumers/spark_stream.py BOOTSTRAP INPUT STATE CHECKPOINT_DIRECTORY

STATE is a directory on the driver, or kafka:TOPIC. `streamnb score` can follow it.
"""

import sys

from pyspark.sql import SparkSession

from streamnb.spark import Learner


def main(bootstrap: str, topic: str, state: str, checkpoint: str) -> None:
    spark = SparkSession.builder.appName("streamnb").getOrCreate()
    events = (
        spark.readStream.format("kafka")
        .option("kafka.bootstrap.servers", bootstrap)
        .option("kafka.isolation.level", "read_committed")
        .option("subscribe", topic)
        .option("startingOffsets", "earliest")
        .option("maxOffsetsPerTrigger", 1_000_000)
        .load()
    )
    with Learner(bootstrap=bootstrap, input=topic, state=state) as learner:
        query = events.writeStream.foreachBatch(learner).option("checkpointLocation", checkpoint)
        query.start().awaitTermination()


if __name__ == "__main__":
    main(*sys.argv[1:])
