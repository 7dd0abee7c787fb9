"""The error that the command line prints as one message."""

from collections.abc import Iterable


class StreamnbError(Exception):
    """A failure that the user can mend. The message names the cause and holds no secret."""


def did_you_mean(word: str, choices: Iterable[str]) -> str:
    """A sentence, with a leading space, that suggests the nearest choice; or nothing."""
    from difflib import get_close_matches

    by_folded = {choice.casefold(): choice for choice in choices}
    nearest = get_close_matches(word.casefold(), by_folded, n=1)
    return f" Did you mean {by_folded[nearest[0]]!r}?" if nearest else ""
