"""Show what a pipeline's state, or a model file, has learned."""

from collections import Counter
from pathlib import Path
from typing import Any

from streamnb.cli.commands._pipeline import STATE_FLAGS, StateArgument, opened_store
from streamnb.cli.flags import with_settings
from streamnb.cli.model_tables import print_model
from streamnb.cli.terminal import print_json
from streamnb.pipeline.model_file import read_model
from streamnb.settings import Settings
from streamnb.snapshots import Follower, state_topic
from streamnb.snapshots.names import SEED


@with_settings(*STATE_FLAGS, "as_json")
def main(settings: Settings, place: StateArgument = None) -> None:
    place = place or settings.state_place
    if state_topic(place) or Path(place).expanduser().is_dir():
        description = _describe_state(place, settings)
    else:
        description = read_model(place).describe()
    if settings.as_json:
        print_json(description)
        return
    print_model(description)
    if counts := description.get("counts"):
        totals = ", ".join(f"{name.replace('_', ' ')} {n:,}" for name, n in counts.items())
        print(f"Over {description['partitions']} partitions: {totals}")


def _describe_state(place: str, settings: Settings) -> dict[str, Any]:
    with opened_store(place, settings) as store:
        follower = Follower(store)
        follower.refresh()
    counts: Counter[str] = Counter()
    for own in follower.counts.values():
        counts.update(own)
    partitions = len(follower.names.keys() - {SEED})
    return follower.merged().describe() | {"partitions": partitions, "counts": dict(counts)}
