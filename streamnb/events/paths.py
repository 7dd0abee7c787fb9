"""Dotted names, such as `user.address.city`, which lies under `user` and `user.address`."""

from collections.abc import Iterable

from streamnb.events.limits import MAX_NAME_LENGTH


def paths_above(name: str) -> list[str]:
    above = []
    dot = name.find(".")
    while 0 <= dot <= MAX_NAME_LENGTH:
        above.append(name[:dot])
        dot = name.find(".", dot + 1)
    return above


def covers(paths: frozenset[str], name: str) -> bool:
    """Whether the name is one of the paths, or lies under one."""
    return name in paths or ("." in name and not paths.isdisjoint(paths_above(name)))


def absent(names: Iterable[str], columns: Iterable[str]) -> list[str]:
    """The names that are no column, and lie neither under one (a struct) nor above one (a bag)."""
    found = frozenset(columns)
    above = {path for column in found for path in paths_above(column)}
    return [name for name in names if name not in above and not covers(found, name)]
