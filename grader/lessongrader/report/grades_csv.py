"""The grades of a class, for a spreadsheet."""

import csv
import io
import re
from collections.abc import Sequence

from lessongrader.report import tally
from lessongrader.report.text import one_line
from lessongrader.result.row import Row

_POINTS = ("score", "max_score", "pending_points", "undecided_points")
_MARKED = ("written_points", "override_points", "total", "max_total")
_CHANGES = {"late": "late_points", "instructor": "adjustment_points"}
_WORDS = ("name", "note", "attention")

# Where the comma is the decimal mark, a spreadsheet starts a new cell after a semicolon too.
_FORMULA = re.compile(r'(^|;)(?=[ "]*[=+\-@\uff1d\uff0b\uff0d\uff20])')


def render_csv(rows: Sequence[Row]) -> str:
    """A score that does not exist is an empty cell, never 0."""
    exercises = list(tally.exercises(rows))
    sheet = io.StringIO()
    writer = csv.writer(sheet, lineterminator="\n")
    changes = _CHANGES if any(row.adjustments for row in rows) else {}
    columns = [*_POINTS, *map(_text, exercises), *_MARKED, *changes.values(), *_WORDS]
    writer.writerow(["student", "status", *columns])
    for row in rows:
        points = [getattr(row, column) for column in _POINTS]
        points += tally.exercise_scores(row, exercises, overridden=False)
        points += [getattr(row, column) for column in _MARKED]
        points += [sum(a.points for a in row.adjustments if a.kind == kind) for kind in changes]
        words = map(_text, (row.name, row.note, " ".join(row.attention)))
        writer.writerow([_text(row.student), row.status, *map(_points, points), *words])
    return sheet.getvalue()


def _text(text: str) -> str:
    return _FORMULA.sub(r"\1'", one_line(text))


def _points(points: float | None) -> str:
    return "" if points is None else f"{points:.10g}"
