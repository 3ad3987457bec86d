"""From a place in the run to a place in the student's file."""

from typing import TypedDict

from lessongrader.evidence.records import Site
from lessongrader.intake.submission import Submission


class Place(TypedDict):
    cell: int | None
    line: int | None


def place(submission: Submission, site: Site | None) -> Place:
    if site is None or site.step >= len(submission.steps):
        return Place(cell=None, line=None)
    step = submission.steps[site.step]
    line = min(max(site.line, 1), step.source.count("\n") + 1)
    return Place(cell=step.cell, line=step.first_line + line - 1)
