"""A record past any of these is refused."""

MAX_BYTES = 8 * 1024 * 1024
MAX_DEPTH = 32
MAX_FIELDS = 100_000
MAX_NAME_LENGTH = 1_000  # of a class, and of the path of a nested object or list
