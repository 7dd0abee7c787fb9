"""`streamnb.quix` in real applications. test_programs.py kills one."""

import pytest

from streamnb import embed
from streamnb.errors import StreamnbError
from streamnb.pipeline import shards
from tests.engines.support import (
    BAD_RECORDS,
    assert_learned_once,
    damage_newest,
    delete_before,
    messages,
    stored,
)
from tests.support import streams
from tests.support.streams import make_events

quixstreams = pytest.importorskip("quixstreams")
from quixstreams.kafka import ConnectionConfig  # noqa: E402

from streamnb.quix import Learner, score  # noqa: E402


@pytest.fixture
def state(settings):
    return settings["state"]


@pytest.fixture
def new_app(broker, topic, tmp_path):
    """Gives an application and its topic."""

    def build(group=topic, deserializer="bytes", **options):
        app = quixstreams.Application(
            broker.bootstrap,
            consumer_group=group,
            auto_offset_reset="earliest",
            state_dir=tmp_path / "quix",
            consumer_poll_timeout=0.05,
            consumer_extra_config={"fetch.wait.max.ms": 10},
            loglevel=None,
            **options,
        )
        return app, app.topic(topic, value_deserializer=deserializer)

    return build


def learn(app, source, state, count, prepare=lambda sdf: sdf):
    with Learner(app, source, state=state) as learner:
        learner.apply(prepare(app.dataframe(source)))
        return app.run(count=count)


@pytest.mark.parametrize("guarantee", ["at-least-once", "exactly-once"])
def test_a_replay_is_scored_and_not_learned(new_app, cluster, topic, state, guarantee):
    events = make_events(300)
    streams.send(cluster, topic, [*BAD_RECORDS[:3], *events])
    for group, count in (f"{topic}.a", 170), (f"{topic}.b", 300):
        app, source = new_app(group, commit_every=100, processing_guarantee=guarantee)
        predictions = learn(app, source, state, count)
        assert stored(state).records == count
    assert {each["id"] for each in predictions} == {event["id"] for event in events}
    assert_learned_once(stored(state), events)


def test_events_may_be_filtered_changed_and_expanded_first(new_app, cluster, topic, state):
    def prepare(sdf):
        sdf = sdf.filter(lambda event: event["label"] != "a")
        return sdf.apply(lambda event: [event, event | {"x": 0.0}], expand=True)

    events = make_events(100)
    streams.send(cluster, topic, events)
    kept = [event for event in events if event["label"] != "a"]
    for group in f"{topic}.a", f"{topic}.b":
        learn(*new_app(group, "json", commit_every=30), state, 2 * len(kept), prepare)
        assert_learned_once(stored(state), kept + [event | {"x": 0.0} for event in kept])


def test_a_shard_that_another_instance_saved_meanwhile(new_app, cluster, topic, settings, state):
    """Its snapshot replaces ours in mid-checkpoint, so Quix must give us those records again."""
    events = make_events(100)
    streams.send(cluster, topic, events, partition=0)
    rivals = [embed.Learner(**settings)]

    def overtake(_):
        if rivals and quixstreams.message_context().offset == 60:
            with rivals.pop() as rival:
                rival.assign([0])
                for message in messages(cluster, topic)[:20]:
                    rival.process(message)

    app, source = new_app(commit_every=100, commit_interval=600)
    assert len(learn(app, source, state, 200, lambda sdf: sdf.update(overtake))) == 200
    assert_learned_once(stored(state), events)


def test_shards_are_not_merged_again_if_nobody_else_saved(
    new_app, cluster, topic, state, monkeypatch
):
    merges, merge = [], shards.merge_models
    monkeypatch.setattr(shards, "merge_models", lambda models: merges.append(1) or merge(models))
    streams.send(cluster, topic, make_events(100))
    learn(*new_app(commit_every=10), state, 100)
    assert (len(merges), stored(state).records) == (1, 100)


def test_lost_records_and_lost_state_are_named(new_app, broker, cluster, topic, state, tmp_path):
    streams.send(cluster, topic, make_events(100), partition=0)
    learn(*new_app(), state, 30)
    with pytest.raises(StreamnbError, match="has no snapshot of partition 0"):
        learn(*new_app(), str(tmp_path / "elsewhere"), 1)
    delete_before(broker, topic, 0, 70)
    with pytest.raises(StreamnbError, match=f"offsets 30 to 69 of {topic} partition 0"):
        learn(*new_app(), state, 1)


def test_a_damaged_snapshot_is_named_and_a_new_group_mends_it(new_app, cluster, topic, state):
    events = make_events(100)
    streams.send(cluster, topic, events, partition=0)
    learn(*new_app(commit_every=30), state, 60)
    damage_newest(state, 0)
    with pytest.raises(StreamnbError, match=r"damaged.* lacks offsets 30 to 59"):
        learn(*new_app(), state, 1)
    learn(*new_app(f"{topic}.again", commit_every=40), state, 100)
    assert_learned_once(stored(state), events)


def test_scoring_follows_a_state_and_leaves_it_alone(new_app, cluster, topic, state):
    streams.send(cluster, topic, [*BAD_RECORDS[:2], *make_events(50)], partition=0)
    learn(*new_app(), state, 50)
    app, source = new_app(f"{topic}.score")
    reasons = []
    with embed.Scorer(state=state) as scorer:
        score(app.dataframe(source), scorer, lambda error, _: reasons.append(error.reason))
        predictions = app.run(count=50)
        assert predictions == [scorer.score(event) for event in make_events(50)]
    assert reasons == ["invalid-json"]
    assert stored(state).records == 50


def test_a_learner_takes_one_dataframe(new_app, state):
    app, source = new_app()
    with Learner(app, source, state=state) as learner:
        sdf = app.dataframe(source)
        learner.apply(sdf)
        with pytest.raises(StreamnbError, match="apply this learner once"):
            learner.apply(sdf)


def test_client_properties_add_to_those_of_the_application(broker, topic, state, tmp_path):
    connection = ConnectionConfig(
        bootstrap_servers=broker.bootstrap, sasl_username="payments", sasl_password="old"
    )
    app = quixstreams.Application(connection, consumer_group=topic, state_dir=tmp_path / "quix")
    own = {"linger.ms": "1", "sasl.password": "new"}
    with Learner(app, app.topic(topic), state=state, client_properties=own) as learner:
        assert learner.settings.plain_properties() == own | {"sasl.username": "payments"}
