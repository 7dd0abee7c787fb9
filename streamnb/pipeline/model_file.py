"""A trained model, as the pipeline needs it."""

from pathlib import Path

from streamnb.errors import StreamnbError
from streamnb.events import class_text
from streamnb.model import Model, ModelFormatError
from streamnb.snapshots import load


def read_model(path: str | Path) -> Model:
    """A model file or a snapshot directory, with its classes as text, as they are on the wire."""
    try:
        model = load(path)
    except FileNotFoundError:
        raise StreamnbError(f"there is no model file or snapshot directory at {path}") from None
    except ModelFormatError as error:
        raise StreamnbError(str(error)) from None
    is_text = all(isinstance(label, str) for label in model.classes)
    return model if is_text else model.relabel(class_text)
