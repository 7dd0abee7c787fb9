"""What the adapters' tests share."""

import importlib.util
import os
import sys
from pathlib import Path
from types import SimpleNamespace

import orjson
import pytest
from confluent_kafka import TopicPartition

from streamnb import NaiveBayes
from streamnb.events import Decoder
from streamnb.snapshots import Follower, open_store
from tests.support import streams
from tests.support.processes import Process

CONSUMERS = Path(__file__).parents[2] / "consumers"
BAD_RECORDS = [
    (b"k", b"not json"),
    (b"k", None),
    (b"k", b"[1]"),
    (b"k", b'{"x": 1e200, "label": "z"}'),
]


def needs(package):
    return pytest.mark.skipif(not importlib.util.find_spec(package), reason=f"needs {package}")


def program(name, *arguments, **variables):
    command = [sys.executable, CONSUMERS / name]
    return Process(*arguments, program=command, env=os.environ | variables)


def stored(state, cluster=None):
    """The model that a state holds; an empty one if it has no snapshots."""
    follower = Follower(open_store(state, cluster))
    return follower.merged() if follower.refresh() else NaiveBayes()


def assert_learned_once(model, events):
    oracle = NaiveBayes()
    for event in events:
        oracle.learn_one(*Decoder().split(event)[1:])
    assert model.class_counts == streams.class_counts(events)
    assert streams.moments(model) == pytest.approx(streams.moments(oracle), rel=1e-9)


def messages(cluster, topic):
    """A topic's records, in the form that kafka-python and aiokafka give them."""
    return [
        SimpleNamespace(
            topic=topic, partition=batch.partition, offset=offset, timestamp=millis, value=value
        )
        for batch in streams.batches(cluster, topic)
        for offset, millis, value in zip(batch.offsets, batch.times, batch.values, strict=True)
    ]


def events_in(records):
    return [orjson.loads(record.value) for record in records]


def damage_newest(state, partition):
    max(Path(state).glob(f"p{partition}-*")).write_bytes(b"overwritten")


def delete_before(broker, topic, partition, offset):
    admin = broker.admin()
    for future in admin.delete_records([TopicPartition(topic, partition, offset)]).values():
        future.result()
