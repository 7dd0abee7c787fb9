"""List the times that a pipeline's state can be rolled back to."""

from datetime import UTC, datetime
from itertools import groupby
from operator import attrgetter
from typing import Any

from streamnb.cli.commands._pipeline import STATE_FLAGS, StateArgument, opened_store
from streamnb.cli.flags import with_settings
from streamnb.cli.terminal import print_json, print_table
from streamnb.errors import StreamnbError
from streamnb.settings import Settings
from streamnb.snapshots.names import SNAPSHOT, Name

_millis = attrgetter("millis")


@with_settings(*STATE_FLAGS, "as_json")
def main(settings: Settings, place: StateArgument = None) -> None:
    with opened_store(place or settings.state_place, settings) as store:
        names = [name for name in store.names() if name.kind == SNAPSHOT]
    if not names:
        raise StreamnbError(f"{store} holds no snapshots")
    points = _restore_points(names)
    if settings.as_json:
        print_json(points)
        return
    rows = [[p["time"], p["epoch"], p["records"], len(p["snapshots"])] for p in points]
    print_table(f"Snapshots in {store}", ["time", "epoch", "records learned", "shards"], rows)


def _restore_points(names: list[Name]) -> list[dict[str, Any]]:
    """For each time that shards were written, what a rollback to that time would hold."""
    heads: dict[int, Name] = {}
    points = []
    for _, written in groupby(sorted(names, key=_millis), _millis):
        together = list(written)
        for name in together:
            heads[name.partition] = max(name, heads.get(name.partition, name))
        moment = datetime.fromtimestamp(together[0].time, UTC)
        points.append(
            {
                "time": moment.isoformat(timespec="milliseconds"),
                "epoch": max(name.epoch for name in together),
                "records": sum(head.records for head in heads.values()),
                "snapshots": [str(name) for name in together],
            }
        )
    return points
