"""Saving, averaging and handing over what the adaptive engine has learned.

Unlike the sums, the weights depend on the order of the records, so they cannot merge exactly.
They are averaged, each by the number of steps that it has been trained for.
"""

from collections import defaultdict
from collections.abc import Hashable
from typing import TYPE_CHECKING

import numpy as np

from streamnb.model import values
from streamnb.model.adaptive.tracks import Tracks
from streamnb.model.arrays import Floats, Indices, State, padded, stored

if TYPE_CHECKING:
    from streamnb.model.adaptive.engine import AdaptiveEngine

TRACK_WEIGHTS = ("weights", "squares", "trust", "trust_squares", "steps")
LIVE_WEIGHTS = ("sharpening", "hedge", "squares")
ENGINE_MEMORIES = ("usual_weight", "records_judged", "lateness", "unanswered", "usual_unanswered")


# A family as it is stored, and a feature's name or the number of a prior's track.
Key = tuple[str, Hashable]


def all_tracks(engine: "AdaptiveEngine") -> dict[Key, tuple[Tracks, int]]:
    """Each track's family and column."""
    priors = engine.lineup.priors
    found: dict[Key, tuple[Tracks, int]] = {
        (priors.stored_as, j): (priors, j) for j in range(len(priors.features))
    }
    for name, feature in engine.sums.features.items():
        if feature.tracks is not None:
            found[feature.tracks.stored_as, name] = feature.tracks, feature.column
    return found


def _tables_of(engine: "AdaptiveEngine") -> dict[Tracks, dict[str, Floats]]:
    """Views of all that each family learns, with a last axis of columns."""
    engine.lineup.fit_classes()
    return {
        tracks: {
            name: tracks.table(name) for name in (*TRACK_WEIGHTS, "adjustments", *tracks.memories)
        }
        for tracks in engine.lineup.families()
    }


def _copies(owner: object, names: tuple[str, ...]) -> State:
    return {name: np.array(getattr(owner, name), dtype=np.float64) for name in names}


def state(engine: "AdaptiveEngine", recent: bool) -> State | None:
    if not engine.usual_weight and engine.inherited:
        return engine.inherited
    if not (engine.usual_weight or engine.lineup.priors.steps[0]):
        # A shard holds sums alone, and must not water down an average.
        return None
    tables = {
        tracks: {name: own[name].copy() for name in own if recent or name not in tracks.memories}
        for tracks, own in _tables_of(engine).items()
    }
    result = {
        "labels": list(engine.context.labels),
        "tracks": [
            {"name": None if tracks is engine.lineup.priors else name, "track": family}
            | {key: table[..., j] for key, table in tables[tracks].items()}
            for (family, name), (tracks, j) in all_tracks(engine).items()
        ],
        "live": _copies(engine.live, LIVE_WEIGHTS),
    }
    if not recent:
        return result
    memory = _copies(engine, ENGINE_MEMORIES) | _copies(engine.balance, ("evidence",))
    memory |= {"following": engine.following, "previous": engine.balance.previous}
    return result | {"memory": memory}


def restore(engine: "AdaptiveEngine", states: list[State]) -> None:
    """Give a new engine, whose sums are in place, the average of these weights."""
    engine.lineup.fit_classes()
    for feature in engine.sums.features.values():
        if feature.tracks is None:
            engine.lineup.enrol(feature, len(engine.sums.features))
    sources: defaultdict[Key, list[tuple[State, Indices]]] = defaultdict(list)
    for saved in states:
        known = engine.context.positions
        labels = map(values.from_stored, saved["labels"])
        positions = np.array([known.get(label, -1) for label in labels], dtype=np.int64)
        for i, part in enumerate(saved["tracks"]):
            name = i if part["name"] is None else values.from_stored(part["name"])
            sources[part["track"], name].append((part, positions))
    has_memory = len(states) == 1 and "memory" in states[0]
    tables = _tables_of(engine)
    for key, (tracks, j) in all_tracks(engine).items():
        if parts := sources[key]:
            own = {name: table[..., j] for name, table in tables[tracks].items()}
            _average_track(own, parts)
            for name in tracks.memories if has_memory else ():
                own[name][...] = stored(parts[0][0], name, *own[name].shape)
    if states:
        steps = [float(saved["tracks"][0]["steps"]) for saved in states]
        for name, table in _copies(engine.live, LIVE_WEIGHTS).items():
            _average(table, name, [saved["live"] for saved in states], steps)
            setattr(engine.live, name, table if table.ndim else float(table))
    if has_memory:
        _recall(engine, states[0]["memory"])
    elif len(states) == 1:
        engine.inherited = states[0]


def _average(table: Floats, name: str, parts: list[State], steps: list[float]) -> None:
    shares = np.array(steps) + 1e-9
    table[...] = shares / shares.sum() @ [stored(part, name, *table.shape) for part in parts]


def _average_track(own: dict[str, Floats], parts: list[tuple[State, Indices]]) -> None:
    steps = [float(part["steps"]) for part, _ in parts]
    for name in TRACK_WEIGHTS:
        _average(own[name], name, [part for part, _ in parts], steps)
    table = own["adjustments"]
    totals = np.zeros(table.shape[1])
    for (_, positions), count in zip(parts, steps, strict=True):
        totals[positions[positions >= 0]] += count + 1e-9
    for (part, positions), count in zip(parts, steps, strict=True):
        here = positions[positions >= 0]
        adjustments = stored(part, "adjustments", len(table), len(positions))[:, positions >= 0]
        table[:, here] += adjustments * ((count + 1e-9) / totals[here])


def _recall(engine: "AdaptiveEngine", memory: State) -> None:
    for name in ENGINE_MEMORIES:
        setattr(engine, name, float(stored(memory, name)))
    engine.following = bool(memory["following"])
    engine.balance.evidence = float(stored(memory, "evidence"))
    engine.balance.previous = int(memory["previous"])


def succeed(engine: "AdaptiveEngine", old: "AdaptiveEngine") -> None:
    """Move all that `old` has learned for itself onto the new engine's sums."""
    engine.watch = old.watch
    if not old.usual_weight or old.context.labels != engine.context.labels[: old.context.classes]:
        return
    old.put_aside()
    for name in ("live", "pending", "balance", "following", *ENGINE_MEMORIES):
        setattr(engine, name, getattr(old, name))
    ours, theirs, places = _tables_of(engine), _tables_of(old), all_tracks(engine)
    moved: defaultdict[tuple[Tracks, Tracks], list[tuple[int, int]]] = defaultdict(list)
    for key, (old_tracks, i) in all_tracks(old).items():
        if key in places:
            tracks, j = places[key]
            if type(tracks.features[j]) is type(old_tracks.features[i]):
                moved[old_tracks, tracks].append((i, j))
    for (old_tracks, tracks), pairs in moved.items():
        old_columns, columns = np.array(pairs).T
        for name, table in ours[tracks].items():
            table[..., columns] = padded(
                theirs[old_tracks][name][..., old_columns], *table.shape[:-1], len(columns)
            )
        for j in columns.tolist():
            tracks.change_sums(j)
