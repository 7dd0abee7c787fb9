"""From a record's bytes, or a table's row, to its id, features and label."""

from streamnb.events.decoder import Decoder
from streamnb.events.labels import class_text
from streamnb.events.refusals import Refused, RegistryError, Skipped

__all__ = ["Decoder", "Refused", "RegistryError", "Skipped", "class_text"]
