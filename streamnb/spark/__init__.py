"""The plain model on Spark. Needs `pip install 'streamnb[spark]'` on the driver and executors."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from streamnb.spark.frames import fit, predict

if TYPE_CHECKING:
    from streamnb.spark.streaming import Learner

__all__ = ["Learner", "fit", "predict"]


def __getattr__(name: str) -> Any:
    # On first use, so that the workers of `fit` and `predict` start without the pipeline.
    if name != "Learner":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return import_module("streamnb.spark.streaming").Learner
