"""A board filled from topics alone, while several processes do the work."""

import pytest

from streamnb.dashboard import deployment as module
from streamnb.dashboard.deployment import Deployment
from streamnb.errors import StreamnbError
from tests.dashboard.support import (
    catch_up,
    history_sum,
    new_board,
    predictions_published,
    predictions_shown,
)
from tests.support.streams import labels_of, make_events, without_label
from tests.support.world import World


def follow(world, **given):
    board = new_board(world, "deployment")
    deployment = Deployment(world.settings(**given), world.cluster, board)

    def step():
        world.broker.now += 5
        deployment.step()
        return board.frame()

    step()
    return board, step


def hits(world, events):
    labels = {event["id"]: event["label"] for event in events}
    return sum(labels.get(each["id"], 0) == each["prediction"] for each in world.predictions())


def test_two_processes_show_as_one(world):
    board, step = follow(world)
    assert "no process is running" in board.frame()["health"].problems[-1]
    events = make_events(900)
    with world.start() as first, world.start() as second:
        catch_up(world, first, second)
        world.send([*events, (b"bad", b"\xff{")])
        catch_up(world, first, second)
        world.send(make_events(7, start=900), partition=1)
        frame = step()
    assert predictions_shown(board) == predictions_published(world.predictions())
    assert history_sum(board, "accuracy") == frame["totals"]["correct"] == hits(world, events)
    assert (frame["totals"]["events"], frame["totals"]["learned"]) == (908, 900)
    health = frame["health"]
    assert (health.members, health.model_records, health.problems) == ({"run": 2}, 900, [])
    assert [lag.records for lag in health.lag] == [0, 7, 0]
    [refused] = frame["refusals"]
    assert (refused["count"], refused["samples"][0]["value"]) == (1, "\ufffd{")
    assert {reason["feature"] for reason in frame["feed"][0]["explanation"]["reasons"]} == {
        "x",
        "y",
        "shop",
    }


@pytest.mark.parametrize("labels_first", [False, True])
def test_a_scorers_predictions_meet_late_labels(labels_first):
    world, events = World(labels_topic="labels"), make_events(600)
    board, step = follow(world)
    world.send([*events[:200], (b"k", b"both processes refuse this")])
    with world.start("learn") as learner:
        catch_up(world, learner)
        with world.start("score") as scorer:
            sends = [
                ("events", map(without_label, events[200:])),
                ("labels", labels_of(events[200:])),
            ]
            for topic, records in reversed(sends) if labels_first else sends:
                world.send(list(records), topic)
                catch_up(world, learner, scorer)
                frame = step()
    assert frame["totals"]["judged"] == 600
    assert (len(world.dead_letters()), frame["totals"]["refused"]) == (2, 1)
    assert history_sum(board, "accuracy") == hits(world, events)
    health = frame["health"]
    assert (health.members, health.join["matched"]) == ({"learn": 1, "score": 1}, 400)
    assert health.lag[0].group == "streamnb.events.score"


def test_a_flood_is_sampled_and_still_counted(world, monkeypatch):
    monkeypatch.setattr(module, "PREDICTIONS_PER_ROUND", 300)
    board, step = follow(world)
    world.send(make_events(3000))
    world.run()
    assert step()["totals"]["predicted"] == 3000
    assert 300 <= sum(predictions_shown(board).values()) == history_sum(board, "sampled") <= 303


def test_strangers_records_and_a_new_topic_are_taken_in_stride(world):
    world.send(make_events(50))
    world.run()
    source = {"topic": "events", "partition": 0, "offset": 0}
    junk = [
        b"[",
        b"7",
        None,
        {"prediction": ["a"], "probabilities": {}, "source": source},
        {"prediction": "a", "probabilities": {"a": "sure"}, "source": source},
        {"reason": "x", "detail": "", "source": source, "value_base64": "?a"},
    ]
    expected = predictions_published(world.predictions())
    for topic in "events.predictions", "events.dead-letters":
        world.send([(b"k", value) for value in junk], topic)
    board, step = follow(world)
    assert (predictions_shown(board), board.frame()["refusals"]) == (expected, [])

    world.broker.create("events.predictions", 3)
    lost = {"prediction": "z", "probabilities": {"z": 1}, "source": source | {"partition": 9}}
    world.send([(b"k", lost)], "events.predictions")
    assert step()["feed"][0]["prediction"] == "z"


def test_snapshots_that_cannot_be_read_leave_the_rest_working(world, tmp_path):
    world.send(make_events(50))
    world.run()
    board, _ = follow(world, state=str(tmp_path / "elsewhere"))
    assert "elsewhere" in board.frame()["health"].problems[0]
    assert sum(predictions_shown(board).values()) == 49


def test_a_mistyped_input_is_an_error(world):
    with pytest.raises(StreamnbError, match="evnts does not exist"):
        follow(world, input="evnts")
