"""Reading a bag: text, a list of tokens, or a mapping of token to count."""

from collections.abc import Collection, Hashable, Mapping
from typing import Any

from streamnb.model import limits, tokens, values
from streamnb.model.context import Context
from streamnb.model.likelihoods.counted import Counted

LARGEST_COUNT = limits.MAX_WEIGHT
MOST_TOKENS = limits.MAX_TOKENS_PER_VALUE


class Bag(Counted):
    most_keys = limits.MAX_VOCABULARY

    def __init__(self, name: Hashable, context: Context) -> None:
        super().__init__(name, context)
        self.tokens: list[Any] = []
        # One count for each token; empty when each counts once.
        self.amounts: list[float] = []

    def read(self, value: Any, learning: bool) -> bool:
        if self.amounts:
            self.amounts = []
        if isinstance(value, str):
            self.tokens = tokens.split(value)
        elif type(value) is list:
            self.read_tokens(value)
        elif type(value) is dict or isinstance(value, Mapping):
            self.read_counts(value if type(value) is dict else dict(value))
        elif isinstance(value, Collection) and not isinstance(value, bytes):
            self.read_tokens(list(value))
        elif values.is_missing(value):
            return False
        elif isinstance(value, (int, float)):
            # Text that is all digits often arrives as a number.
            self.tokens = tokens.split(str(value))
        else:
            raise values.refusal(self.name, value, "text, a list of tokens or their counts")
        if len(self.tokens) > MOST_TOKENS:
            raise ValueError(f"feature {self.name!r} has more than {MOST_TOKENS:,} tokens")
        return True

    def freeze(self) -> Any:
        return tuple(self.tokens), tuple(self.amounts)

    def read_tokens(self, items: list[Any]) -> None:
        self.tokens = [self.token_of(item) for item in items if item is not None]

    def read_counts(self, counts: dict[Any, Any]) -> None:
        self.tokens = []
        for token, count in counts.items():
            amount = values.to_number(self.name, count)
            if amount != amount:
                continue
            if not 0.0 <= amount <= LARGEST_COUNT:
                expected = f"a count from 0 to {LARGEST_COUNT:g} for {token!r}"
                raise values.refusal(self.name, count, expected)
            self.tokens.append(self.token_of(token))
            self.amounts.append(amount)

    def token_of(self, item: Any) -> Any:
        if type(item) is str:
            return values.shorten(item)
        if type(item) is int:
            return item
        return values.storable(item, f"token of feature {self.name!r}")

    def amount(self, i: int) -> float:
        return self.amounts[i] if self.amounts else 1.0
