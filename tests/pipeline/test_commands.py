"""The commands, as users type them, on a real broker and on each client."""

import logging
import signal

import orjson
import pytest
from confluent_kafka import Producer, TopicPartition

from streamnb.cli.app import main
from tests.support import streams
from tests.support.processes import Process, flags
from tests.support.streams import class_counts, make_events


@pytest.fixture
def settings(broker, cluster, client, name):
    cluster.ensure_topic(name, 3)
    return {"bootstrap": broker.bootstrap, "client": client, "input": name}


@pytest.fixture
def streamnb(capsys, monkeypatch):
    """Run a command in this process. Return its output, or its error if it must fail."""

    monkeypatch.setattr(logging.getLogger("streamnb"), "handlers", [])  # restored afterwards

    def run(*words, fails=False, **settings):
        with pytest.raises(SystemExit) as ended:
            main([*map(str, words), *flags(**settings)])
        out, error = capsys.readouterr()
        assert ended.value.code == int(fails), out + error
        return out + error if fails else orjson.loads(out) if settings.get("json") else out

    return run


@pytest.mark.parametrize("store", ["directory", "topic"])
def test_kill_9_in_mid_stream_leaves_exact_counts(
    cluster, name, settings, streamnb, tmp_path, store
):
    events, state = make_events(30_000), tmp_path if store == "directory" else f"kafka:{name}.state"
    own = settings | {"output": f"{name}.out", "group": name, "state": state}
    quick = ("--client-properties", "session.timeout.ms=2000")
    streams.send(cluster, name, events[:10_000])
    with Process("run", *quick, snapshot_every=1, **own) as first:
        first.until(
            lambda: sum(cluster.committed(name, streams.parts_of(cluster, name)).values()) == 10_000
        )
        streams.send(cluster, name, events[10_000:25_000])
        first.until(lambda: streams.size(cluster, f"{name}.out") > 10_000)
    streams.send(cluster, name, events[25_000:])
    streamnb("run", exit_at_end=True, **own)
    state = streamnb("inspect", state, json=True, bootstrap=own["bootstrap"], client=own["client"])
    assert (state["records"], state["classes"]) == (30_000, class_counts(events))
    assert {p["id"] for p in streams.read(cluster, f"{name}.out")} == {e["id"] for e in events}
    assert sum(cluster.committed(name, streams.parts_of(cluster, name)).values()) == 30_000


def test_a_signal_stops_with_a_snapshot(cluster, client, name, settings, streamnb):
    streams.send(cluster, name, [*make_events(500), (None, b"bad"), (b"k", None)])
    with Process("run", snapshot_every="1h", log_format="json", **settings) as process:
        process.until(lambda: streams.size(cluster, f"{name}.predictions") == 500)
        process.until(lambda: streams.size(cluster, f"{name}.dead-letters"))
        process.popen.send_signal(signal.SIGINT if client == "confluent" else signal.SIGTERM)
        process.finish()
        lines = [orjson.loads(line) for line in process.log.splitlines()]
    assert (lines[-1]["message"], lines[-1]["learned"]) == ("stopped", 500)
    assert streamnb("inspect", json=True, **settings)["records"] == 500


def test_a_scorer_started_first_follows_a_learner(cluster, name, settings, streamnb):
    streams.send(cluster, name, make_events(200))
    with Process("score", **settings) as scorer:
        scorer.until(lambda: "waiting for a learner" in scorer.log)
        streamnb("learn", exit_at_end=True, **settings)
        scorer.until(lambda: streams.size(cluster, f"{name}.predictions") == 200)
        streams.send(cluster, name, [(b"k", {"x": 50 + n, "label": "new"}) for n in range(20)])
        streamnb("learn", exit_at_end=True, **settings)

        def knows_the_new_class():
            streams.send(cluster, name, [(b"k", {"x": 60})])
            return any(
                p["prediction"] == "new" for p in streams.read(cluster, f"{name}.predictions")
            )

        scorer.until(knows_the_new_class)
    assert all(each["prediction"] for each in streams.read(cluster, f"{name}.predictions"))


def test_feed_check_run_list_and_roll_back(cluster, name, settings, streamnb, tmp_path):
    (tmp_path / "good.csv").write_text("x,class\n" + "1.5,a\n2.5,a\n9,b\n" * 20)
    (tmp_path / "bad.csv").write_text("x,class\n" + "1,wrong\n" * 10)
    late = settings | {"labels_topic": f"{name}.labels", "label": "class"}
    assert "Sent 60 of 60" in streamnb(
        "feed", tmp_path / "good.csv", label_delay=5, rate=500, **late
    )
    assert "60 are of sampled events" in streamnb("check", **late)
    streamnb("run", exit_at_end=True, **late)
    good = streamnb("snapshots", json=True, **settings)[-1]
    streamnb("feed", tmp_path / "bad.csv", **settings)
    streamnb("run", exit_at_end=True, **late)
    assert "wrong" in streamnb("inspect", **settings)
    assert good["time"] in streamnb("snapshots", **settings)
    assert "60 records" in streamnb("rollback", to=good["time"], **settings)
    streamnb("run", exit_at_end=True, **late)
    assert streamnb("inspect", json=True, **settings)["classes"] == {"a": 40, "b": 20}
    assert "FAIL  state" in streamnb("check", fails=True, **settings)
    assert "60 records" in streamnb("reset", "--keep-model", "--no-labels-topic", **settings)
    streamnb("run", exit_at_end=True, label="class", **settings)


def test_lost_input_and_lost_state_stop_with_remedies_that_work(
    broker, cluster, name, settings, streamnb, tmp_path
):
    def learned(command="learn"):
        streamnb(command, exit_at_end=True, **settings)
        return streamnb("inspect", json=True, **settings)["records"]

    def refusal(command="learn", **given):
        return streamnb(command, exit_at_end=True, fails=True, **settings | given)

    admin = broker.admin()
    streams.send(cluster, name, make_events(10), partition=0)
    assert learned() == learned("score") == 10
    assert "has no snapshot of partition 0" in refusal(state=tmp_path)

    streams.send(cluster, name, make_events(20), partition=0)
    for future in admin.delete_records([TopicPartition(name, 0, 25)]).values():
        future.result()
    assert f"offsets 10 to 24 of {name} partition 0" in refusal()
    assert "streamnb reset --scorers" in refusal("score")
    streamnb("reset", keep_model=True, **settings)
    streamnb("reset", scorers=True, **settings)
    assert learned() == learned("score") == streams.size(cluster, f"{name}.predictions") == 15

    admin.delete_topics([name])[name].result()
    while cluster.topic(name):
        pass
    assert f"the topic {name} does not exist" in refusal()
    cluster.ensure_topic(name, 3)
    streams.send(cluster, name, make_events(100), partition=0)
    assert "deleted and created again" in refusal()
    streamnb("reset", **settings)
    assert learned() == 100


@pytest.mark.parametrize("client", ["confluent"])
def test_feed_keys_an_event_by_an_id_that_lies_within(cluster, name, settings, streamnb, tmp_path):
    rows = [
        {"meta": {"id": "nested"}},
        {"meta.id": "flat"},
        {"op": "c", "after": {"meta": {"id": "wrapped"}}},
        {"meta": {"id": "odd label"}, "label": [1]},
        {"op": "d", "before": {"x": 1}, "after": None},
    ]
    (tmp_path / "rows.jsonl").write_bytes(b"\n".join(map(orjson.dumps, rows)))
    streamnb("feed", tmp_path / "rows.jsonl", id="meta.id", **settings)
    batches = list(streams.batches(cluster, name))
    sent = {k: orjson.loads(v) for b in batches for k, v in zip(b.keys, b.values, strict=True)}
    keys = b"nested", b"flat", b"wrapped", b"odd label", None
    assert sent == dict(zip(keys, rows, strict=True))


def test_feed_sends_nothing_from_a_file_with_a_bad_row(broker, name, streamnb, tmp_path):
    (tmp_path / "rows.jsonl").write_text('{"x": 1}\n{"x": \n')
    error = streamnb(
        "feed", tmp_path / "rows.jsonl", bootstrap=broker.bootstrap, input=name, fails=True
    )
    assert "line 2" in error
    admin = broker.admin()
    assert name not in admin.list_topics().topics


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["inspect", "{}"], "holds no snapshots"),
        (["inspect", "{}/absent"], "no model file or snapshot directory"),
        (["snapshots", "{}"], "holds no snapshots"),
        (["rollback", "{}", "--to", "2027-01-01T10:00"], "needs a time zone"),
        (["rollback", "{}", "--to", "yesterday"], "neither an ISO time nor an age"),
        (["rollback", "{}", "--to", "2h"], "holds no snapshots"),
        (["inspect", "--input", "a b"], "a topic's name has"),
        (["inspect"], "--input"),
    ],
)
def test_mistakes_get_one_message(streamnb, tmp_path, words, cause):
    assert cause in streamnb(*[word.format(tmp_path) for word in words], fails=True)


def test_transactions_are_learned_only_if_committed(broker, cluster, name, settings, streamnb):
    producer = Producer({"bootstrap.servers": broker.bootstrap, "transactional.id": name})
    producer.init_transactions(60)
    for label, end in (
        ("kept", producer.commit_transaction),
        ("aborted", producer.abort_transaction),
    ):
        producer.begin_transaction()
        for partition in 0, 1:
            producer.produce(name, orjson.dumps({"x": 1, "label": label}), partition=partition)
        producer.flush()
        end()
    while streams.size(cluster, name) < 8:  # the markers follow a moment later
        pass
    streamnb("run", exit_at_end=True, **settings)
    assert streamnb("inspect", json=True, **settings)["classes"] == {"kept": 2}
    assert "other settings" in streamnb("run", fails=True, half_life=9, **settings)


def test_awkward_records_are_dead_lettered_until_all_are(cluster, name, settings, streamnb):
    awkward = [(None, b"\x01" * 990_000), (b"\xff", b"\xff"), (None, b""), (b"k", None)]
    streams.send(cluster, name, [*awkward, *make_events(10)])
    streamnb("run", exit_at_end=True, **settings)
    letters = streams.read(cluster, f"{name}.dead-letters")
    assert sorted(letter["truncated"] for letter in letters) == [False, False, True]
    streams.send(cluster, name, [(b"%d" % number, b"<xml/>") for number in range(20_000)])
    assert "were refused" in streamnb("run", exit_at_end=True, fails=True, **settings)
    assert streams.size(cluster, f"{name}.dead-letters") < 4000
    assert streamnb("inspect", json=True, **settings)["counts"]["events"] == 14


def test_check_finds_producers_that_hash_keys_differently(
    broker, cluster, name, settings, streamnb
):
    events, labels = make_events(100), cluster.ensure_topic(f"{name}.labels", 3).name
    streams.send(cluster, name, events)
    producer = Producer({"bootstrap.servers": broker.bootstrap})  # CRC-32, by default
    for event in events:
        producer.produce(labels, b'{"label": "a"}', event["id"])
    producer.flush()
    assert "murmur2_random" in streamnb("check", labels_topic=labels, fails=True, **settings)
