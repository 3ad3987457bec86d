"""A submission, in the one form that notebooks and scripts share."""

from typing import Literal

from lessongrader.intake.comments import without_comments
from lessongrader.value import Value


class Cell(Value):
    """A cell as the student sees it. A script is a single code cell."""

    number: int  # from 1, counting cells of every kind
    kind: Literal["code", "markdown"]
    source: str
    saved_order: int | None = None  # the execution count stored in the notebook
    images: dict[str, bytes] = {}  # pasted into it, by the address that its text gives them
    file: str = ""  # where several programs were joined: the one that it is from,
    number_in_file: int | None = None  # and its number there


class Step(Value):
    """Code that runs, and may fail, on its own: a notebook's cell or a script's statement."""

    source: str
    cell: int
    first_line: int = 1  # the line of the cell on which `source` starts
    saved_order: int | None = None  # the execution count stored in the notebook
    ran_for_author: bool = False  # the notebook's stored outputs show that it raised nothing

    @property
    def code(self) -> str:
        """The source without comments, on the same lines: what a cache key should depend on."""
        return without_comments(self.source)


class Passage(Value):
    """Prose: a Markdown cell, a run of comment lines, or a docstring."""

    cell: int
    line: int
    text: str
    kind: Literal["markdown", "comment"]


class Submission(Value):
    name: str  # of the file that is run; of the first, if there are several
    kind: Literal["notebook", "script"]
    cells: tuple[Cell, ...]
    steps: tuple[Step, ...]
    passages: tuple[Passage, ...]
    side_files: dict[str, bytes]  # by safe relative POSIX path from the working directory
    notes: tuple[str, ...] = ()  # choices that intake made, such as which of several files it took
    not_run: tuple[str, ...] = ()  # parts that could not share the working directory
