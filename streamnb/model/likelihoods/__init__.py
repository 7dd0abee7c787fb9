"""The likelihoods, and which one a feature gets. A new one is a module and a line in `KINDS`."""

from collections.abc import Collection
from decimal import Decimal
from numbers import Real

import numpy as np

from streamnb.model.likelihoods.bernoulli import ANSWERS, Bernoulli, Flag
from streamnb.model.likelihoods.binned import Binned, CoarseBinned
from streamnb.model.likelihoods.categorical import Categorical
from streamnb.model.likelihoods.complement import Complement
from streamnb.model.likelihoods.feature import Feature
from streamnb.model.likelihoods.gaussian import Gaussian
from streamnb.model.likelihoods.kernel import Kernel
from streamnb.model.likelihoods.multinomial import Multinomial
from streamnb.model.likelihoods.poisson import Poisson
from streamnb.model.likelihoods.presence import Presence
from streamnb.model.likelihoods.strings import Strings

KINDS: dict[str, type[Feature]] = {
    "gaussian": Gaussian,
    "categorical": Categorical,
    "bernoulli": Bernoulli,
    "multinomial": Multinomial,
    "complement": Complement,
    "poisson": Poisson,
    "kernel": Kernel,
    "binned": Binned,
}
IGNORE = "ignore"
# By the name that a snapshot gives them.
LIKELIHOODS = KINDS | {
    "coarse": CoarseBinned,
    "flag": Flag,
    "presence": Presence,
    "strings": Strings,
}
# What a first value makes of an undeclared feature that may later prove to be a number.
PROVISIONAL = (Flag, Strings)
NAMES = {likelihood: name for name, likelihood in LIKELIHOODS.items()}


def is_number(value: object) -> bool:
    return type(value) is int or isinstance(value, (float, Real, Decimal, np.bool_))


def likelihood_for(kind: str | None, value: object, numbers: type[Feature]) -> type[Feature]:
    """The likelihood for a new feature, from its declared kind, if any, and its first value.

    `numbers` is the model's own likelihood for plain numbers.
    """
    if kind == "bernoulli" and isinstance(value, Collection):
        is_flag = isinstance(value, str) and value.lower() in ("0", "1", *ANSWERS)
        return Bernoulli if is_flag else Presence
    if kind == "gaussian":
        return numbers
    if kind is not None:
        return KINDS[kind]
    if isinstance(value, (bool, np.bool_)):
        return Flag
    if is_number(value):
        return numbers
    if isinstance(value, Collection) and not isinstance(value, str):
        return Multinomial
    return Strings
