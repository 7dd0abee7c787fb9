"""Real processes on a real broker suffer faults while events and late labels flow.

The seed fixes the stream and the series of faults. Where each lands is up to the scheduler.
"""

import json
import random
import signal
import sys
import time
import uuid
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

import orjson

from streamnb.kafka import connect
from streamnb.kafka.patience import Patience
from streamnb.model import NaiveBayes
from streamnb.pipeline.feeding import send_at_rate
from streamnb.snapshots import Follower, open_store
from tests.support import streams
from tests.support.processes import Process

FAULTS = {"kill": 5, "kill in a write": 5, "join": 3, "leave": 3, "stall": 3, "broker restart": 1}
SESSION_SECONDS = 2
COMPACT_AT_ONCE = {
    "cleanup.policy": "compact",
    "segment.ms": "500",
    "min.cleanable.dirty.ratio": "0.01",
}
SABOTEUR = [sys.executable, "-m", "tests.support.saboteur"]


class FaultRun:
    def __init__(self, broker, clients, events, seed=0, broken=False):
        self.broker, self.clients, self.broken = broker, clients, broken
        self.random = random.Random(seed)
        self.name = f"faults-{uuid.uuid4().hex[:8]}"
        self.events = streams.make_events(events, seed)
        self.oracle, self.bad = NaiveBayes(), set()
        self.items = self.plan_stream()
        self.suffered = Counter()
        self.members = []
        self.released = 0  # how many items the feeder may have sent

    def plan_stream(self):
        """For each event, the records due with it. Labels are late, early, repeated or missing."""
        items, last = [[] for _ in self.events], len(self.events) - 1
        for number, event in enumerate(self.events):
            key, chance = event["id"].encode(), self.random.random()
            items[number].append(
                (self.name, key, json.dumps(streams.without_label(event)).encode())
            )
            if number % 1000 == 7:
                self.bad.add(f"bad {number}")
                items[number].append((self.name, key, b"bad %d" % number))
            if chance < 0.1:
                continue
            self.oracle.learn_one({f: event[f] for f in ("x", "y", "shop")}, event["label"])
            label = (f"{self.name}.labels", key, b'{"label": "%s"}' % event["label"].encode())
            for _ in range(2 if chance < 0.15 else 1):
                delay = int(self.random.uniform(-0.002, 0.02) * last)
                items[min(max(number + delay, 0), last)].append(label)
        return items

    def run(self, faults):
        """Suffer these faults, let one member finish, and return what is wrong with the result."""
        with ExitStack() as self.stack:
            self.triggers = Path(self.stack.enter_context(TemporaryDirectory()))
            cluster = self.stack.enter_context(
                connect(self.broker.bootstrap, patience=Patience(180))
            )
            self.cluster = cluster
            for topic in self.name, f"{self.name}.labels", f"{self.name}.predictions":
                cluster.ensure_topic(topic, 8)
            cluster.ensure_topic(f"{self.name}.snapshots", 3, COMPACT_AT_ONCE)
            share = len(self.items) // (len(faults) + 1)
            with ThreadPoolExecutor() as pool:
                feeding = pool.submit(self.feed, share)
                try:
                    self.join()
                    for fault in faults:
                        self.await_progress(share)
                        getattr(self, fault.replace(" ", "_"))()
                        self.suffered[fault] += 1
                finally:
                    self.released = len(self.items)
                feeding.result()
            for member in self.members:
                member.kill()
            self.start(exit_at_end=True).finish(timeout=900)
            return self.verdict()

    def feed(self, share):
        writer, sent = self.cluster.writer(), 0
        while sent < len(self.items):
            due = self.items[sent : min(self.released, sent + share)]
            sent += send_at_rate(due, writer, share, lambda: False)
            time.sleep(0.01)
        writer.close()

    def await_progress(self, share):
        """Let a second's worth of events flow, and wait until somebody is at work on them."""
        before = streams.size(self.cluster, f"{self.name}.predictions")
        self.released += share
        for member in self.members:
            assert member.popen.poll() is None, f"a member stopped by itself:\n{member.log}"
        self.members[0].until(
            lambda: streams.size(self.cluster, f"{self.name}.predictions") > before
        )
        time.sleep(self.random.uniform(0, 0.3))

    def start(self, **settings):
        trigger = self.triggers / uuid.uuid4().hex
        member = Process(
            *(trigger, "broken" if self.broken else "honest", "run"),
            # Predictions stay in the client until a flush, where a crash loses them.
            *("--client-properties", "linger.ms=5000"),
            *("--client-properties", f"session.timeout.ms={SESSION_SECONDS * 1000}"),
            program=SABOTEUR,
            bootstrap=self.broker.bootstrap,
            client=self.random.choice(self.clients),
            input=self.name,
            labels_topic=f"{self.name}.labels",
            group=self.name,
            model="plain",
            snapshot_every=0.3,
            **settings,
        )
        member.trigger = trigger
        return self.stack.enter_context(member)

    def join(self):
        self.members.append(self.start())
        if len(self.members) > 3:
            self.leave()

    def pick(self):
        """A member that has begun to read, with another started if it is the only one."""
        if len(self.members) == 1:
            self.join()
        member = self.members.pop(self.random.randrange(len(self.members) - 1))
        member.until(lambda: "reading" in member.log)
        return member

    def kill(self):
        self.pick().kill()

    def leave(self):
        member = self.pick()
        member.popen.terminate()
        member.finish()

    def kill_in_a_write(self):
        member = self.pick()
        written = member.trigger.with_suffix(".new")
        written.write_text("3" if self.broken else str(self.random.randint(1, 3)))
        written.rename(member.trigger)
        # It writes only if it has something new, so keep a trickle of tombstones coming.
        while member.popen.poll() is None:
            self.released += 5
            for partition in range(8):
                self.cluster.append((self.name, partition), [b"tombstone"], [None])
            time.sleep(0.2)
        assert member.popen.returncode == -signal.SIGKILL, member.log

    def stall(self):
        member = self.pick()
        member.popen.send_signal(signal.SIGSTOP)
        time.sleep(SESSION_SECONDS + self.random.uniform(0.5, 1.5))
        member.popen.send_signal(signal.SIGCONT)
        self.members.insert(0, member)

    def broker_restart(self):
        for member in self.members:  # one that has never connected gives up, as it should
            member.until(lambda member=member: "reading" in member.log)
        self.broker.restart()

    def values(self, topic):
        batches = streams.batches(self.cluster, f"{self.name}.{topic}")
        return (value for batch in batches for value in batch.values)

    def verdict(self):
        follower = Follower(open_store(f"kafka:{self.name}.snapshots", self.cluster))
        follower.refresh()
        model = follower.merged()
        got, expected = streams.moments(model), streams.moments(self.oracle)
        self.error = max(abs(got[key] / expected[key] - 1) for key in expected)
        predicted = Counter(orjson.loads(value)["id"] for value in self.values("predictions"))
        letters = {orjson.loads(value)["value"] for value in self.values("dead-letters")}
        self.repeats = predicted.total() - len(predicted)
        held = sum(1 for _ in self.values("snapshots"))
        self.compacted = streams.size(self.cluster, f"{self.name}.snapshots") - held
        problems = {
            f"counts are {model.class_counts}, not {self.oracle.class_counts}": (
                model.class_counts != self.oracle.class_counts
            ),
            f"means or variances are off by {self.error:.1e}": self.error > 1e-9,
            f"{len(self.events) - len(predicted):,} predictions are missing": (
                len(predicted) != len(self.events)
            ),
            f"{len(self.bad - letters)} dead letters are missing": letters != self.bad,
        }
        return [problem for problem, found in problems.items() if found]
