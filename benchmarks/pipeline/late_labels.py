"""Rate and memory while a million events wait for their labels, beside labels that come inline.

A first process reads the events that are to wait. A second restores them, and reads on through a
stream in which each label trails its event by that many events.
"""

from collections import deque
from itertools import islice

from benchmarks.pipeline.harness import arguments, bench, measure, numeric_events
from streamnb.model import DEFAULT_MODEL
from streamnb.snapshots import Follower, open_store
from tests.support.processes import Process


def main():
    options = arguments(__doc__, waiting=1_000_000, events=2_000_000, model=DEFAULT_MODEL)
    common = {"model": options.model, "exit_at_end": True}
    with bench(options.bootstrap) as b:
        inline = b.settings(b.labelled_topic(options.events), **common)
        with Process("run", **inline) as process:
            process.finish()
        inline_rate = b.steady_rate(inline["output"])

        topic, labels = b.topic(), b.topic()
        late = b.settings(topic, labels_topic=labels, **common)
        records = trailing(topic, labels, options.waiting, options.events)
        b.fill(islice(records, options.waiting))
        with Process("run", **late) as process:
            filling = measure(process)
        b.fill(records)
        late["output"] = b.topic()
        with Process("run", **late) as process:
            flowing = measure(process)
        rate = b.steady_rate(late["output"])
        follower = Follower(open_store(late["state"], b.cluster))
        follower.refresh()
    waiting = sum(counts["waiting_events"] for counts in follower.counts.values())
    assert (follower.merged().records, waiting) == (options.events, options.waiting)
    print(f"{options.model}, inline labels: {inline_rate:,.0f} events/s")
    print(f"with {waiting:,} waiting: {rate:,.0f} events/s, {rate / inline_rate:.0%} of that")
    print(f"peak MB: {max(filling.megabytes):.0f} filling, {max(flowing.megabytes):.0f} flowing")
    print(f"start-up, restore and last snapshot: {flowing.seconds - options.events / rate:.1f} s")


def trailing(topic, labels, waiting, events):
    due = deque()
    for key, x, y in numeric_events(waiting + events):
        yield topic, key, x + b"}"
        due.append((labels, key, b'{"label":"%s"}' % y))
        if len(due) > waiting:
            yield due.popleft()


if __name__ == "__main__":
    main()
