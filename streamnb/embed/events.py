"""One event from a user's loop or engine: a message's bytes, or a mapping made of them."""

from collections.abc import Callable, Mapping
from typing import Any

from streamnb.events import Decoder, Refused
from streamnb.events.decoder import Event
from streamnb.model import Model

Value = bytes | str | Mapping[str, Any]
Prediction = dict[str, Any]
# Given the error, whose `reason` is a short slug, and the message or the value at fault.
OnRefused = Callable[[Refused, Any], object]


def decode(decoder: Decoder, value: Value) -> Event:
    if isinstance(value, bytes):
        return decoder.decode(value)
    if isinstance(value, (dict, Mapping)):
        return decoder.split(value)
    if isinstance(value, str):
        return decoder.decode(value.encode(errors="surrogatepass"))
    raise Refused("not-an-object", f"the event is of type {type(value).__name__}, not a mapping")


def predict(model: Model, event: Event, reasons: int) -> Prediction:
    """The fields that `streamnb run` would publish for the event, but for `model` and `source`."""
    event_id, features, _ = event
    label, probabilities = model.classify_one(features)
    prediction = {"id": event_id, "prediction": label, "probabilities": probabilities}
    if reasons:
        weightiest = model.reasons_one(features, label, reasons)
        prediction["reasons"] = [{"feature": name, "log_odds": odds} for name, odds in weightiest]
    return prediction
