"""Each snapshot says which other shards are stored."""

import shutil
from pathlib import Path

import pytest

from streamnb.errors import StreamnbError
from streamnb.pipeline.operations import reset
from streamnb.snapshots import load
from tests.support.streams import class_counts, labels_of, make_events, without_label
from tests.support.world import World


def test_bytes_grow_linearly_with_partitions():
    def stored_bytes(partitions):
        world = World(partitions)
        world.run("learn")
        reset(world.settings(), world.cluster, True, False, world.broker.now)
        store = world.store()
        return sum(map(len, store.blobs.get(store.blobs.names()).values()))

    assert stored_bytes(300) < 10.2 * stored_bytes(30)


@pytest.fixture
def format_1(tmp_path):
    """A seed of one record, and two partitions with 20 events of which 12 have had their label."""
    return shutil.copytree(Path(__file__).with_name("format-1"), tmp_path / "state")


def world_of(state):
    world, events = World(2, state=str(state), labels_topic="labels"), make_events(20)
    world.send(map(without_label, events))
    world.send(labels_of(events), "labels")
    return world


def test_a_state_of_format_1_goes_on_whole(format_1):
    assert load(format_1).records == 13
    counts = world_of(format_1).run().counts
    assert (counts["events"], counts["labels"]) == (0, 8)
    assert load(format_1).class_counts == class_counts(make_events(20)) | {"seeded": 1}


def test_a_state_of_format_1_still_tells_of_a_lost_shard(format_1):
    next(format_1.glob("seed-*")).unlink()
    with pytest.raises(StreamnbError, match="lost every snapshot of the seed"):
        world_of(format_1).run()
