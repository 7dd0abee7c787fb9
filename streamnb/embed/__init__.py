"""The model inside a consumer loop of your own. Nothing here needs an extra."""

from streamnb.embed.learner import Learner
from streamnb.embed.scorer import Scorer

__all__ = ["Learner", "Scorer"]
