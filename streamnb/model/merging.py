"""Settling the kind of a feature that shards inferred differently."""

from collections import defaultdict
from collections.abc import Hashable

from streamnb.model.arrays import State


def reconcile(states: list[State], strict: bool) -> list[State]:
    """Model states whose kinds agree: the kind with most records wins, or `strict` raises."""
    tallies: defaultdict[Hashable, defaultdict[str, float]] = defaultdict(
        lambda: defaultdict(float)
    )
    for sums in (state["sums"] for state in states):
        for part in sums["features"]:
            tallies[part["name"]][part["likelihood"]] += part["seen"].sum() / 2 ** sums["exponent"]
    disputes = {name: tally for name, tally in tallies.items() if len(tally) > 1}
    if strict and disputes:
        name, tally = disputes.popitem()
        raise ValueError(
            f"feature {name!r} is {' in one model and '.join(tally)} in the other; "
            "declare its kind in `features`"
        )
    winners = {name: max(sorted(tally), key=tally.__getitem__) for name, tally in disputes.items()}
    return [state | {"sums": _without_losers(state["sums"], winners)} for state in states]


def _without_losers(sums: State, winners: dict[Hashable, str]) -> State:
    kept = [
        part
        for part in sums["features"]
        if winners.get(part["name"], part["likelihood"]) == part["likelihood"]
    ]
    return sums | {"features": kept, "disputed": [*sums["disputed"], *winners]}
