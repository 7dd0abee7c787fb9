"""Yes or no."""

from collections.abc import Hashable
from typing import Any

from streamnb.model import limits, values
from streamnb.model.context import Context
from streamnb.model.likelihoods.categorical import Categorical

ANSWERS = {"true": "true", "yes": "true", "false": "false", "no": "false"}


class Bernoulli(Categorical):
    """Two categories, both there from the start. A number above zero is a yes."""

    kind = "bernoulli"

    def __init__(self, name: Hashable, context: Context) -> None:
        super().__init__(name, context)
        self.row_for("false")
        self.row_for("true")

    def read(self, value: Any, learning: bool) -> bool:
        if value is True or value is False:
            self.text = "true" if value else "false"
        elif isinstance(value, str) and value.lower() in ANSWERS:
            self.text = ANSWERS[value.lower()]
        else:
            try:
                count = values.to_number(self.name, value)
            except ValueError:
                count = -1.0
            if count != count:
                return False
            if not 0.0 <= count <= 1e100:
                raise values.refusal(self.name, value, "true, false or a count of zero or more")
            self.text = "true" if count > 0.0 else "false"
        return True


class Flag(Bernoulli):
    """A feature of no declared kind whose first value was a bool. It may yet prove a number."""

    def read(self, value: Any, learning: bool) -> bool:
        is_number = value is not True and value is not False and isinstance(value, (int, float))
        if is_number and value > 0 and value != 1:
            if learning and not value <= limits.MAX_MAGNITUDE:
                raise values.refusal(self.name, value, "true, false or a number")
            return Categorical.read(self, value, learning)
        return Bernoulli.read(self, value, learning)

    def learn(self, c: int, weight: float) -> None:
        Categorical.learn(self, c, weight)
        if len(self.rows) > 2:
            self.context.misread.append(self.name)
