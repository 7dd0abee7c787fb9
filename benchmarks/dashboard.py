"""What the dashboard costs a pipeline that runs flat out, beside the same pipeline without it.

Ten numeric features, four partitions. Each round runs every case once, in a new order, and each
figure is the median of its ratios to that round's run with no --port. The rate is from the moment
the partitions are assigned to the stop. CPU is the pipeline process's own, for each event.

The pages are real, in Chromium. It runs at the lowest priority, as it would belong on other
machines, but still takes some of this one. A stalled browser is a socket that is never read.
"""

import json
import random
import socket
from contextlib import ExitStack
from datetime import datetime
from statistics import median
from urllib.parse import urlsplit

import psutil
from playwright.sync_api import expect

from benchmarks.pipeline.harness import arguments, bench, measure
from tests.dashboard.chromium import chromium
from tests.dashboard.support import url_of
from tests.support.processes import Process

PAGES = 5
CASES = BARE, IDLE, WATCHED, STALLED = "no --port", "no browser", f"{PAGES} pages", "1 stalled"


def main():
    options = arguments(__doc__, events=1_000_000, rounds=5, mode="run", model="adaptive")
    with bench(options.bootstrap) as b, chromium() as browser:
        topic = b.labelled_topic(options.events)
        pages, port, state = open_pages(b, browser, topic, options.model)
        ports = {IDLE: {"port": 0}, WATCHED: {"port": port}, STALLED: {"port": 0}}
        results = {case: [] for case in CASES}
        for number in range(options.rounds):
            for case in random.Random(number).sample(CASES, len(CASES)):
                settings = b.settings(topic, model=options.model, **ports.get(case, {}))
                if options.mode == "score":
                    settings["state"] = state
                results[case].append(run(options, settings, stall=case == STALLED))
                if case == WATCHED:
                    check_that_they_watched(pages, options.events)
    report(results)


def open_pages(b, browser, topic, model):
    """Pages that reconnect to whatever next serves on their port; and a trained state."""
    settings = b.settings(topic, model=model, port=0, snapshot_every=1)
    with Process("learn", **settings) as process:
        url = url_of(process)
        pages = [browser.new_page() for _ in range(PAGES)]
        for page in pages:
            page.goto(url)
            expect(page.locator("#ranking button")).to_have_count(10, timeout=60_000)
        process.popen.terminate()
        process.finish()
    for child in psutil.Process().children(recursive=True):
        if "chrom" in child.name():
            for thread in child.threads():
                psutil.Process(thread.id).nice(19)
    return pages, urlsplit(url).port, settings["state"]


def run(options, settings, stall):
    """Events a second, CPU seconds for each event, and peak megabytes."""
    with ExitStack() as stack:
        process = Process(options.mode, exit_at_end=True, log_format="json", **settings)
        stack.enter_context(process)
        if stall:
            stalled = stack.enter_context(socket.socket())
            stalled.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1024)
            stalled.connect(("127.0.0.1", urlsplit(url_of(process)).port))
            stalled.sendall(b"GET /api/stream HTTP/1.1\r\nHost: localhost\r\n\r\n")
        process.until(lambda: '"reading"' in process.log)
        starting = sum(psutil.Process(process.popen.pid).cpu_times()[:2])
        measured = measure(process)
        lines = {line["message"]: line for line in map(json.loads, process.log.splitlines())}
    assert lines["stopped"]["events"] == options.events
    began, ended = (datetime.fromisoformat(lines[name]["time"]) for name in ("reading", "stopped"))
    rate = options.events / (ended - began).total_seconds()
    return rate, (measured.cpu_seconds - starting) / options.events, max(measured.megabytes)


def check_that_they_watched(pages, events):
    for page in pages:
        seen = page.locator("#tile-events .detail").text_content().split()[0]
        assert int(seen.replace(",", "")) > events / 2, "a page did not follow the run"


def report(results):
    print(f"{'':12}{'events/s':>10}{'of bare':>9}{'range':>12}{'CPU us':>8}{'of bare':>9}{'MB':>6}")
    for case, runs in results.items():
        rate, cpu, megabytes = map(median, zip(*runs, strict=True))
        pairs = list(zip(runs, results[BARE], strict=True))
        rates, cpus = ([own[at] / bare[at] for own, bare in pairs] for at in (0, 1))
        spread = f"{min(rates):.0%}-{max(rates):.0%}"
        print(
            f"{case:12}{rate:10,.0f}{median(rates):9.1%}{spread:>12}"
            f"{cpu * 1e6:8.2f}{median(cpus):9.1%}{megabytes:6.0f}"
        )


if __name__ == "__main__":
    main()
