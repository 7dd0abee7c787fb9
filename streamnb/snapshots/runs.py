"""A set of shards as runs of consecutive numbers. Partitions have no gaps, so one run is usual."""

from collections.abc import Iterable

Runs = tuple[tuple[int, int], ...]  # each run's first and last, in order and with gaps between


def runs_of(partitions: Iterable[int]) -> Runs:
    return joined((partition, partition) for partition in partitions)


def joined(runs: Iterable[tuple[int, int]]) -> Runs:
    """The union of any runs."""
    result: list[tuple[int, int]] = []
    for first, last in sorted(runs):
        if result and first <= result[-1][1] + 1:
            result[-1] = result[-1][0], max(last, result[-1][1])
        else:
            result.append((first, last))
    return tuple(result)


def members(lists: Iterable[Runs]) -> set[int]:
    """The shards that are in any of these."""
    union = joined(run for runs in lists for run in runs)
    return {partition for first, last in union for partition in range(first, last + 1)}
