"""Online Naive Bayes for event pipelines."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from streamnb.model import AdaptiveNaiveBayes, NaiveBayes
    from streamnb.snapshots import load

__all__ = ["AdaptiveNaiveBayes", "NaiveBayes", "load"]


def __getattr__(name: str) -> Any:
    # Imported on first use, so that the command line starts without NumPy.
    if name in ("embed", "quix", "sklearn", "spark"):
        return import_module(f"streamnb.{name}")
    if name not in __all__:
        raise AttributeError(f"module 'streamnb' has no attribute {name!r}")
    module = import_module("streamnb.snapshots" if name == "load" else "streamnb.model")
    return getattr(module, name)
