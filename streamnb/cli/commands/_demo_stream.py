"""The demo's events: a real data set in a loop, with drift and a few bad records put in."""

from collections.abc import Iterator
from itertools import count
from random import Random

import orjson
from river.datasets import ImageSegments

FIRST_DRIFT_SECONDS = 8
DRIFT_SECONDS = 30
TRADED = {"sky": "cement", "cement": "path", "path": "window", "window": "sky"}
SURGING, SURGE = "grass", 3
BROKEN_EVERY = 5000

NOTICE = (
    "This demo loops over River's ImageSegments: 2,310 patches of outdoor photos in 7 classes. "
    f"The drift is injected: after {FIRST_DRIFT_SECONDS} s four classes trade labels and "
    f"{SURGING} surges, and every {DRIFT_SECONDS} s they change over again. "
    f"One record in {BROKEN_EVERY:,} is broken on purpose. Rows repeat, which flatters accuracy."
)


def events(rate: float) -> Iterator[bytes]:
    """Without end. Drifts keep to their times if the events are sent at `rate` a second."""
    rows, chance = list(ImageSegments()), Random(0)
    surging = rows + [row for row in rows if row[1] == SURGING] * (SURGE - 1)
    for number in count():
        drifted = (number / rate - FIRST_DRIFT_SECONDS) // DRIFT_SECONDS % 2 == 0
        features, label = chance.choice(surging if drifted else rows)
        label = TRADED.get(label, label) if drifted else label
        event = orjson.dumps({"id": number, **features, "label": label})
        yield event[:60] if (number + 1) % BROKEN_EVERY == 0 else event
