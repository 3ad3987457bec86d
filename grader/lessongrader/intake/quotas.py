"""How much a hand-in may hold. Each limit is several times what honest work needs."""

from lessongrader.errors import UngradableError

MB = 2**20

HAND_IN_BYTES = 512 * MB  # archives and their contents both count, since both are in memory
NOTEBOOK_BYTES = 64 * MB
CODE_BYTES = 4 * MB
CODE_LINES = 200_000
FILES = 20_000
ZIP_ENTRIES = 200_000  # litter included: a zipped virtual environment has tens of thousands
ZIP_DEPTH = 5
PATH_DEPTH = 32
PATH_BYTES = 1024
NAME_BYTES = 255
STEPS = 10_000
BRACKET_DEPTH = 200  # Python's own limit
PROGRAMS_RUN = 12
SELECTIONS_RUN = 2 * PROGRAMS_RUN + 1


class LimitError(UngradableError):
    """A limit was passed. Unlike one damaged file among several, this ends the reading."""


def check_size(what: str, size: int, limit: int) -> None:
    if size > limit:
        raise LimitError(f"{what} is too large: the limit is {limit // MB} MB.")


def check_count(what: str, count: int, limit: int, things: str) -> None:
    if count > limit:
        raise LimitError(f"{what} has too many {things}: the limit is {limit:,}.")


def check_code(what: str, size: int, lines: int) -> None:
    check_size(what, size, CODE_BYTES)
    check_count(what, lines, CODE_LINES, "lines")
