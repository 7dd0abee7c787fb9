"""An event's fields are named by text, whereas a model fitted on an array names them 0, 1, ..."""

from collections import Counter
from collections.abc import Iterable
from typing import Any

from streamnb.model import Model, codec, from_bytes
from streamnb.model.sums import BAG_KINDS
from streamnb.model.values import from_stored


def with_text_names(model: Model) -> Model:
    """The same model with each feature named by text. Raises ValueError if two names would meet."""
    state = codec.decode(model.to_bytes())
    sums, declared = state["sums"], state["parameters"]["features"]
    names = _texts(part["name"] for part in sums["features"])
    for part, name in zip(sums["features"], names, strict=True):
        part["name"] = name
        if name in BAG_KINDS:  # its tokens are the names of columns of counts
            part["keys"] = _texts(part["keys"])
    sums["disputed"] = _texts(sums["disputed"])
    if isinstance(declared, list):
        for pair, name in zip(declared, _texts(name for name, _ in declared), strict=True):
            pair[0] = name
    for track in state["weights"]["tracks"] if state["weights"] else ():
        if track["name"] is not None:
            [track["name"]] = _texts([track["name"]])
    return from_bytes(codec.encode(state))


def _texts(stored_names: Iterable[Any]) -> list[str]:
    texts = [str(from_stored(name)) for name in stored_names]
    for text, count in Counter(texts).items():
        if count > 1:
            raise ValueError(f"two features would be named {text!r}")
    return texts
