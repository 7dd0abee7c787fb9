"""Boards on the in-memory broker, and a plain HTTP client."""

import http.client
import re
from collections import Counter
from contextlib import closing, contextmanager
from typing import NamedTuple
from urllib.parse import urlsplit

import orjson
from prometheus_client.parser import text_string_to_metric_families

from streamnb.dashboard.board import Board
from streamnb.dashboard.watcher import watch


def new_board(world, mode="run"):
    board = Board(mode, "events")
    board.clock = world.broker.clock
    return board


@contextmanager
def watched(world, mode="run", **given):
    board = new_board(world, mode)
    with world.start(mode, **given) as pipeline:
        watch(pipeline, board)
        yield pipeline, board


def catch_up(world, *pipelines):
    """Read everything, publish it, and end a point of the history."""
    world.settle(*pipelines)
    world.broker.now += 1
    for pipeline in pipelines:
        pipeline.checkpoint()
        pipeline.step()


def predictions_shown(board):
    frame = board.frame()
    return {frame["classes"][number]: count for number, count in frame["predictions"].items()}


def predictions_published(messages):
    return Counter(each["prediction"] for each in messages if each["prediction"] is not None)


def history_sum(board, name, span=300):
    points = board.frame(whole_history=True)["history"][span]["points"]
    return sum(point.sums.get(name, 0) for point in points)


class Answer(NamedTuple):
    status: int
    headers: http.client.HTTPMessage
    body: bytes

    def json(self):
        return orjson.loads(self.body)


def ask(url, path, body=None, **headers):
    """A GET, or with a body a POST."""
    if isinstance(body, dict):
        body = orjson.dumps(body)
    headers = {name.replace("_", "-"): value for name, value in headers.items()}
    with closing(http.client.HTTPConnection(urlsplit(url).netloc, timeout=60)) as connection:
        connection.request("GET" if body is None else "POST", path, body, headers)
        response = connection.getresponse()
        return Answer(response.status, response.headers, response.read())


def scrape(url):
    """Each series' value, by its name and its labels' values."""
    return {
        (sample.name, *sample.labels.values()): sample.value
        for family in text_string_to_metric_families(ask(url, "/metrics").body.decode())
        for sample in family.samples
    }


def url_of(process):
    return process.until(lambda: re.search(r"http://\S+/", process.log))[0]
