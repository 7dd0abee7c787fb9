"""Putting records into topics and reading them back, on a real or an in-memory cluster."""

import random
from collections import Counter

import orjson

CLASSES = {"a": 0.0, "b": 1.0, "c": 2.5}


def make_events(count, seed=0, start=0):
    """Labelled events with two numbers and a category."""
    rng = random.Random(seed)
    labels = rng.choices(list(CLASSES), k=count)
    return [
        {
            "id": f"e{start + number}",
            "x": rng.gauss(CLASSES[label], 1),
            "y": rng.gauss(100 - 3 * CLASSES[label], 5),
            "shop": rng.choice([label, "any"]),
            "label": label,
        }
        for number, label in enumerate(labels)
    ]


def class_counts(events):
    return dict(Counter(event["label"] for event in events))


def without_label(event):
    return {name: value for name, value in event.items() if name != "label"}


def send(cluster, topic, records, partition=None):
    """Each record is an event, keyed by its id, or a pair of key and value."""
    pairs = [(r["id"].encode(), r) if isinstance(r, dict) else r for r in records]
    values = [orjson.dumps(value) if isinstance(value, dict) else value for _, value in pairs]
    writer = cluster.writer()
    for start in range(0, len(pairs), 5000):
        keys = [key for key, _ in pairs[start : start + 5000]]
        writer.send(topic, keys, values[start : start + 5000], partition)
    writer.flush()
    writer.close()


def labels_of(events):
    return [(event["id"].encode(), {"label": event["label"]}) for event in events]


def parts_of(cluster, topic):
    return [(topic, partition) for partition in range(cluster.topic(topic).partitions)]


def batches(cluster, topic):
    parts = parts_of(cluster, topic)
    starts, ends = cluster.starts(parts), cluster.ends(parts)
    for part in parts:
        yield from cluster.scan(part, starts[part], ends[part])


def read(cluster, topic):
    """The JSON values of a topic."""
    return [orjson.loads(value) for batch in batches(cluster, topic) for value in batch.values]


def size(cluster, topic):
    return sum(cluster.ends(parts_of(cluster, topic)).values()) if cluster.topic(topic) else 0


def moments(model):
    """Each class's mean and variance of each number, flat, to compare with `pytest.approx`."""
    return {
        (feature["name"], statistic, label): value
        for feature in model.describe()["features"]
        for statistic in ("mean", "variance")
        for label, value in feature.get(statistic, {}).items()
    }
