"""`streamnb.spark.Learner` on Structured Streaming, from a real broker."""

from contextlib import suppress

import psutil
import pytest

from streamnb import NaiveBayes
from streamnb.errors import StreamnbError
from tests.engines.support import BAD_RECORDS, assert_learned_once, damage_newest, program, stored
from tests.support import streams
from tests.support.streams import make_events

pytest.importorskip("pyspark")
from streamnb.spark import Learner, predict


def from_kafka(reader, settings, **options):
    source = {"kafka.bootstrap.servers": settings["bootstrap"], "subscribe": settings["input"]}
    return reader.format("kafka").options(**source, startingOffsets="earliest", **options).load()


def run(spark, settings, checkpoint, each_batch, **options):
    writer = from_kafka(spark.readStream, settings, **options).writeStream
    writer = writer.option("checkpointLocation", str(checkpoint)).trigger(availableNow=True)
    writer.foreachBatch(each_batch).start().awaitTermination()


def test_a_batch_that_is_saved_and_not_committed_is_learned_once(
    spark, settings, cluster, topic, tmp_path, caplog
):
    events, batches = make_events(600), []
    streams.send(cluster, topic, [*BAD_RECORDS, *events])

    def learn_then_fail(batch, number):
        learner(batch, number)
        batches.append(number)
        assert batches != [0, 1], "between the snapshot and the commit"

    options = {"maxOffsetsPerTrigger": 250, "minPartitions": 3}
    with Learner(**settings) as learner, pytest.raises(Exception, match="between the snapshot"):
        run(spark, settings, tmp_path / "checkpoint", learn_then_fail, **options)
    with Learner(**settings) as learner:
        assert 400 < learner.model.records < 600
        run(spark, settings, tmp_path / "checkpoint", learn_then_fail, **options)
        assert_learned_once(learner.model, events)
    assert batches == [0, 1, 1, 2]
    assert "refused 3 of the last" in caplog.text
    assert_learned_once(stored(settings["state"]), events)


def test_batches_may_overlap_but_not_pass_a_damaged_snapshot(spark, settings, cluster, topic):
    events = make_events(200)
    streams.send(cluster, topic, events)
    everything = from_kafka(spark.read, settings)
    with Learner(**settings) as learner:
        learner(everything.where("offset < 40"), 0)
        learner(everything.where("offset < 60"), 1)
    damage_newest(settings["state"], 0)
    with Learner(**settings) as learner:
        with pytest.raises(StreamnbError, match=r"damaged.* lacks offsets 40 to 59"):
            learner(everything.where("offset >= 60"), 2)
        learner(everything.repartition(2), 0)
    assert_learned_once(stored(settings["state"]), events)


def test_a_stream_is_scored(spark, settings, cluster, topic):
    events, model = make_events(50), NaiveBayes()
    streams.send(cluster, topic, events)
    for event in events:
        model.learn_one({"x": event["x"], "shop": event["shop"]}, event["label"])
    parse = "inline(array(from_json(string(value), 'id string, x double, shop string')))"
    scored = predict(model, from_kafka(spark.readStream, settings).selectExpr(parse))
    writer = scored.writeStream.format("memory").queryName(topic).trigger(availableNow=True)
    writer.start().awaitTermination()
    predictions = {row.id: row.prediction for row in spark.table(topic).collect()}
    assert predictions == {event["id"]: model.predict_one(event) for event in events}


def test_misuse_is_named(spark, settings, cluster, topic):
    streams.send(cluster, topic, make_events(5))
    batch = from_kafka(spark.read, settings)
    with pytest.raises(StreamnbError, match="plain model only"):
        Learner(**settings, model="adaptive")
    with Learner(**settings) as learner:
        with pytest.raises(StreamnbError, match="has run before, but"):
            learner(batch, 3)
        with pytest.raises(StreamnbError, match=r"lacks \['offset'\]"):
            learner(batch.drop("offset"), 0)
        with pytest.raises(StreamnbError, match="not other"):
            learner(batch.replace(topic, "other"), 0)
    assert stored(settings["state"]).records == 0


def test_the_program_is_exact_through_a_kill(spark, spark_environment, settings, cluster, tmp_path):
    """The restart is on the tests' own session, which spares starting a third Java."""
    events, topic, state = make_events(3000), settings["input"], settings["state"]
    streams.send(cluster, topic, events[:1000])
    arguments = settings["bootstrap"], topic, state, tmp_path / "checkpoint"
    with program("spark_stream.py", *arguments, **spark_environment) as first:
        try:
            first.until(lambda: stored(state).records == 1000)
            streams.send(cluster, topic, events[1000:2000])
            first.until(lambda: stored(state).records > 1000)
        finally:
            driver = psutil.Process(first.popen.pid)
            for process in [driver, *driver.children(recursive=True)]:
                with suppress(psutil.NoSuchProcess):
                    process.kill()
    streams.send(cluster, topic, events[2000:])
    with Learner(**settings) as learner:
        run(spark, settings, tmp_path / "checkpoint", learner)
    assert_learned_once(stored(state), events)


def test_a_change_of_form_within_a_batch_fails_it(spark, settings, cluster, topic):
    streams.send(cluster, topic, [*make_events(300), *[(b"k", b"a,b")] * 2700], partition=0)
    with Learner(**settings) as learner, pytest.raises(StreamnbError, match="refused 1,000 of"):
        learner(from_kafka(spark.read, settings), 0)
    assert stored(settings["state"]).records == 0
