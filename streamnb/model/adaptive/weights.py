"""Saving, averaging and handing over what the adaptive engine has learned.

Unlike the sums, the weights depend on the order of the records, so they cannot merge exactly.
They are averaged, each by the number of steps that it has been trained for.
"""

from collections import defaultdict
from collections.abc import Hashable
from typing import TYPE_CHECKING, Any

import numpy as np

from streamnb.model import values
from streamnb.model.adaptive.board import Board
from streamnb.model.adaptive.categories import CategoryTrack
from streamnb.model.adaptive.numbers import NumberTrack
from streamnb.model.adaptive.track import Track
from streamnb.model.adaptive.words import WordsTrack
from streamnb.model.arrays import Indices, State, stored
from streamnb.model.likelihoods.binned import Binned
from streamnb.model.likelihoods.categorical import Categorical
from streamnb.model.likelihoods.feature import Feature
from streamnb.model.likelihoods.multinomial import Multinomial

if TYPE_CHECKING:
    from streamnb.model.adaptive.engine import AdaptiveEngine

TRACK_WEIGHTS = ("weights", "squares", "trust", "trust_squares", "steps")
LIVE_WEIGHTS = ("sharpening", "hedge", "squares")
ENGINE_MEMORIES = ("usual_weight", "records_judged", "lateness", "unanswered", "usual_unanswered")


def track_for(feature: Feature, board: Board, features: int) -> Track:
    kind: type[Track] = Track
    if isinstance(feature, Binned):
        kind = NumberTrack
    elif isinstance(feature, Categorical):
        kind = CategoryTrack
    elif type(feature) is Multinomial:
        kind = WordsTrack
    track = kind(feature, board, features)
    track.refit()
    return track


def all_tracks(engine: "AdaptiveEngine") -> list[Any]:
    own = [feature.track for feature in engine.sums.features.values()]
    return engine.priors + [track for track in own if track is not None]


def _tables(owner: object, names: tuple[str, ...], classes: int | None = None) -> State:
    tables = {name: np.array(getattr(owner, name), dtype=np.float64) for name in names}
    return {name: table[..., :classes] if table.ndim else table for name, table in tables.items()}


def state(engine: "AdaptiveEngine", recent: bool) -> State | None:
    classes = engine.context.classes
    if not engine.usual_weight and engine.inherited:
        return engine.inherited
    if not (engine.usual_weight or engine.priors[0].steps):
        # A shard holds sums alone, and must not water down an average.
        return None

    engine.fit_tracks()

    def of_track(track: Track) -> State:
        return {
            "name": None if track.feature is None else track.feature.name,
            "track": type(track).__name__,
            **_tables(track, TRACK_WEIGHTS),
            **_tables(track, ("adjustments", *(track.memories if recent else ())), classes),
        }

    result = {
        "labels": list(engine.context.labels),
        "tracks": [of_track(track) for track in all_tracks(engine)],
        "live": _tables(engine.live, LIVE_WEIGHTS),
    }
    if not recent:
        return result
    memory = _tables(engine, ENGINE_MEMORIES) | _tables(engine.balance, ("evidence",))
    memory |= {"following": engine.following, "previous": engine.balance.previous}
    return result | {"memory": memory}


def restore(engine: "AdaptiveEngine", states: list[State]) -> None:
    """Give a new engine, whose sums are in place, the average of these weights."""
    engine.fit_tracks()
    for feature in engine.sums.features.values():
        feature.track = track_for(feature, engine.board, len(engine.sums.features))
    sources: defaultdict[Hashable, list[tuple[State, Indices]]] = defaultdict(list)
    for saved in states:
        known = engine.context.positions
        labels = map(values.from_stored, saved["labels"])
        positions = np.array([known.get(label, -1) for label in labels], dtype=np.int64)
        for i, part in enumerate(saved["tracks"]):
            name = i if part["name"] is None else values.from_stored(part["name"])
            sources[part["track"], name].append((part, positions))
    for i, track in enumerate(all_tracks(engine)):
        parts = sources[type(track).__name__, i if track.feature is None else track.feature.name]
        if parts:
            _average_track(track, parts)
    if states:
        steps = [float(saved["tracks"][0]["steps"]) for saved in states]
        _average(engine.live, LIVE_WEIGHTS, [saved["live"] for saved in states], steps)
    if len(states) == 1 and "memory" in states[0]:
        _recall(engine, states[0])
    elif len(states) == 1:
        engine.inherited = states[0]


def _average(owner: object, names: tuple[str, ...], parts: list[State], steps: list[float]) -> None:
    shares = (np.array(steps) + 1e-9) / (np.array(steps) + 1e-9).sum()
    for name in names:
        shape = np.shape(getattr(owner, name))
        tables = [stored(part, name, *shape) for part in parts]
        setattr(owner, name, np.tensordot(shares, tables, 1) if shape else float(shares @ tables))


def _average_track(track: Track, parts: list[tuple[State, Indices]]) -> None:
    steps = [float(part["steps"]) for part, _ in parts]
    _average(track, TRACK_WEIGHTS, [part for part, _ in parts], steps)
    table = np.asarray(track.adjustments)
    totals = np.zeros(table.shape[1])
    for (_, positions), count in zip(parts, steps, strict=True):
        totals[positions[positions >= 0]] += count + 1e-9
    for (part, positions), count in zip(parts, steps, strict=True):
        here = positions[positions >= 0]
        adjustments = stored(part, "adjustments", len(table), len(positions))[:, positions >= 0]
        table[:, here] += adjustments * ((count + 1e-9) / totals[here])


def _recall(engine: "AdaptiveEngine", saved: State) -> None:
    classes = engine.context.classes
    for track, part in zip(all_tracks(engine), saved["tracks"], strict=True):
        for name in track.memories:
            table = np.asarray(getattr(track, name))
            if table.ndim:
                table[..., :classes] = stored(part, name, *table.shape[:-1], classes)
            else:
                setattr(track, name, float(stored(part, name)))
    memory = saved["memory"]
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
    for name in ("live", "pending", "balance", "following", "priors", *ENGINE_MEMORIES):
        setattr(engine, name, getattr(old, name))
    engine.tracks[: len(old.priors)] = old.priors
    for track in all_tracks(old):
        feature = None if track.feature is None else engine.sums.features.get(track.feature.name)
        if type(feature) is type(track.feature):
            track.attach(feature, engine.board)
            track.grow(engine.context.capacity)
            track.refit()
            if feature is not None:
                feature.track = track
