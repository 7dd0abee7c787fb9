"""Brokers that are missing, go away, or ask who we are."""

import socket
import threading

import pytest

from streamnb.kafka import connect, patience
from streamnb.kafka.interface import KafkaProblem
from streamnb.kafka.patience import Patience, Unreachable
from tests.support import streams
from tests.support.processes import Process

PASSWORD = "correct-horse-battery"


@pytest.fixture
def dead_address():
    """A port that is ours, and refuses connections."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"127.0.0.1:{held.getsockname()[1]}"


def test_an_unreachable_broker_is_named(client, dead_address):
    with pytest.raises(Unreachable, match=f"could not reach Kafka at {dead_address}"):
        connect(dead_address, client, patience=Patience(0.5)).id()


def test_a_stop_cuts_an_endless_wait_short(client, dead_address, monkeypatch):
    monkeypatch.setattr(patience, "STOP_SECONDS", 0)
    endless = Patience(float("inf"))
    threading.Timer(0.1, endless.stop).start()
    with pytest.raises(Unreachable):
        connect(dead_address, client, patience=endless).id()


@pytest.mark.parametrize(
    ("name", "cause"),
    [("sasl.usernmae", r"sasl\.usernmae"), ("enable_auto_commit", "exact learning depends on it")],
)
def test_a_bad_property_is_refused(client, dead_address, name, cause):
    with pytest.raises(KafkaProblem, match=cause):
        connect(dead_address, client, {name: "true"})


def test_scram_over_tls_works_and_the_password_is_written_nowhere(
    broker, cluster, client, name, tmp_path
):
    properties = broker.add_user(name, PASSWORD)
    cluster.ensure_topic(name, 2)
    streams.send(cluster, name, streams.make_events(100))

    def run(password):
        given = properties | {"sasl.password": password}
        config = tmp_path / f"{len(password)}.toml"
        config.write_text(
            "[client_properties]\n" + "".join(f'"{k}" = "{v}"\n' for k, v in given.items())
        )
        connection = {"bootstrap": broker.secure_bootstrap, "client": client, "config": config}
        return Process("run", input=name, exit_at_end=True, **connection)

    with run(f"{PASSWORD}-mistyped") as wrong, run(PASSWORD) as right:
        right.finish()
        assert wrong.popen.wait(120) == 1
        assert "authentication" in wrong.log.lower()
        assert "Traceback" not in wrong.log
        assert PASSWORD not in right.log + wrong.log
    assert len(streams.read(cluster, f"{name}.predictions")) == 100
    stored = streams.batches(cluster, f"streamnb.{name}.snapshots")
    assert not any(PASSWORD.encode() in (value or b"") for b in stored for value in b.values)


def test_an_outage_holds_the_writer_back_and_loses_nothing(broker, cluster, name):
    cluster.ensure_topic(name, 1)
    writer, sent = cluster.writer(), []

    def send_100_megabytes():
        for number in range(100):
            writer.send(name, [None] * 10, [(b"%d" % number).ljust(100_000)] * 10)
            sent.append(number)
        writer.flush()

    writer.send(name, [None], [b"-1"])
    writer.flush()
    broker.halt()
    sender = threading.Thread(target=send_100_megabytes)
    sender.start()
    sender.join(1.5)
    queued = len(sent)
    broker.start()
    sender.join()
    writer.close()
    assert queued <= 20
    assert streams.read(cluster, name) == [-1, *sorted([*range(100)] * 10)]
