"""From a place in the run to a place in the student's files."""

import re
from typing import TypedDict

from lessongrader.evidence.records import Site
from lessongrader.intake.submission import Submission

_MOST_STEPS = 200  # that are searched


class Place(TypedDict):
    file: str
    cell: int | None
    line: int | None


def place(submission: Submission, site: Site | None) -> Place:
    if site is None or site.step >= len(submission.steps):
        return Place(file="", cell=None, line=None)
    if site.module in submission.side_files:
        return Place(file=site.module, cell=1, line=site.module_line)
    step = submission.steps[site.step]
    line = min(max(site.line, 1), step.source.count("\n") + 1)
    return in_cell(submission, step.cell, step.first_line + line - 1)


def in_cell(submission: Submission, cell: int | None, line: int | None) -> Place:
    """A submission numbers the cells of all its files through; a student sees each file's own."""
    if cell is None or not submission.cells[0].file:
        return Place(file="", cell=cell, line=line)
    found = submission.cells[cell - 1]
    return Place(file=found.file, cell=found.number_in_file, line=line)


def in_words(submission: Submission, at: Place) -> str:
    """For the middle of a sentence: "cell 4", "line 12" or "line 3 of model.py"."""
    is_script = at["file"].endswith(".py") if at["file"] else submission.kind == "script"
    where = f"line {at['line']}" if is_script else f"cell {at['cell']}"
    return f"{where} of {at['file']}" if at["file"] else where


def module_source(submission: Submission, name: str) -> str:
    return submission.side_files[name].decode("utf-8-sig", errors="replace")


def source_line(submission: Submission, site: Site) -> str:
    if site.module in submission.side_files:
        source, line = module_source(submission, site.module), site.module_line
    elif site.step < len(submission.steps):
        source, line = submission.steps[site.step].source, site.line
    else:
        return ""
    return "".join(source.split("\n", line)[line - 1 : line])[:1000]


def last_line_with(submission: Submission, pattern: str, before: Site) -> Site | None:
    """The nearest line above a site that matches, other than in a comment."""
    steps = submission.steps[: before.step + 1][::-1][:_MOST_STEPS]
    for index, step in zip(range(before.step, -1, -1), steps, strict=False):
        lines = step.source.split("\n")[: before.line - 1 if index == before.step else None]
        for number, line in reversed(list(enumerate(lines, 1))):
            if re.search(pattern, line.partition("#")[0]):
                return Site(step=index, line=number, running=index)
    return None


def outermost_line(site: Site) -> int:
    """The line of the running step that led to a site."""
    return site.callers[-1] if site.callers else site.line
