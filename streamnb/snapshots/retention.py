"""Which old snapshots are kept for a rollback: many recent ones, and a few that reach far back."""

from collections.abc import Sequence

from streamnb.snapshots.names import Name

MINUTE, HOUR, DAY = 60, 3600, 86400
KEEP_DAYS = 14.0

# The last snapshot of each period of this length is kept, up to this age. Periods are aligned to
# the clock, so the snapshots that are kept of different partitions belong together.
PERIODS = ((10, 30), (MINUTE, 5 * MINUTE), (10 * MINUTE, HOUR), (HOUR, 6 * HOUR), (6 * HOUR, DAY))


def expendable(names: Sequence[Name], now: float, keep_days: float) -> list[Name]:
    """Those of one partition's snapshots, given oldest first, that no rollback needs."""
    horizon = keep_days * DAY
    last: dict[object, Name] = {}
    for name in names:
        age = now - name.time
        if age > horizon:
            last["at the horizon"] = name
            continue
        last["epoch", name.epoch] = name  # so that a reset or a rollback can be undone
        for length, reach in (*PERIODS, (DAY, horizon)):
            if age <= reach:
                last[length, name.time // length] = name
    kept = set(last.values())
    return [name for name in names if name not in kept]
