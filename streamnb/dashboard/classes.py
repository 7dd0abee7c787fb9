"""A small number for each class, which keeps frames short and metrics' labels few."""

MOST_CLASSES = 100
OTHER = MOST_CLASSES  # the number of every class after those


class ClassNumbers:
    """Numbers are given in order of first sight."""

    def __init__(self) -> None:
        self.numbers: dict[str, int] = {}

    def __getitem__(self, name: str) -> int:
        if len(self.numbers) < MOST_CLASSES:
            return self.numbers.setdefault(name, len(self.numbers))
        return self.numbers.get(name, OTHER)
