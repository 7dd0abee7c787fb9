"""Why a record was refused, whether by the decoder or by the model."""

from streamnb.events import Refused
from streamnb.model import TooManyClassesError


def as_refusal(error: ValueError, label_field: str) -> Refused:
    if isinstance(error, Refused):
        return error
    if isinstance(error, TooManyClassesError):
        hint = f"Is the field {label_field!r} an id, and not the label?"
        return Refused("too-many-classes", f"{error}. {hint}")
    return Refused("bad-value", str(error))
