"""The classifiers. Nothing here does I/O, reads a clock or knows of Kafka."""

from streamnb.model.adaptive.classifier import AdaptiveNaiveBayes
from streamnb.model.base import Explanation, Model, merge_models
from streamnb.model.codec import ModelFormatError
from streamnb.model.limits import TooManyClassesError
from streamnb.model.plain import NaiveBayes

MODELS: dict[str, type[Model]] = {model.name: model for model in (NaiveBayes, AdaptiveNaiveBayes)}
DEFAULT_MODEL = AdaptiveNaiveBayes.name
from_bytes = Model.from_bytes

__all__ = [
    "DEFAULT_MODEL",
    "MODELS",
    "AdaptiveNaiveBayes",
    "Explanation",
    "Model",
    "ModelFormatError",
    "NaiveBayes",
    "TooManyClassesError",
    "from_bytes",
    "merge_models",
]
