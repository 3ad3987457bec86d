"""Fills the final grades into the instructor's own gradebook file."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from lessongrader.errors import UsageError
from lessongrader.export import matching
from lessongrader.export.layouts import EXCUSED, NO_GRADE, Layout
from lessongrader.export.sheet import Sheet, cell_of, number_in
from lessongrader.pipeline.publisher import Standing


@dataclass
class Filled:
    """The new file, and who was not simply filled in."""

    site: str
    column: str
    maximum: float
    content: bytes = b""
    grades: int = 0
    replaced: list[str] = field(default_factory=list)  # had another grade in the file
    excused: list[str] = field(default_factory=list)
    unmatched: list[str] = field(default_factory=list)
    misnamed: bool = False  # one of those is a plain hand-in
    absent: list[str] = field(default_factory=list)  # rows that no hand-in was matched to


def fill(
    sheet: Sheet, layout: Layout, standings: Sequence[Standing], out_of: float | None
) -> Filled:
    """A cell for which there is no final grade is left as it is."""
    path, heading = sheet.path, sheet.rows[layout.header][layout.column]
    filled = Filled(layout.site, heading, _maximum(layout, path, out_of))
    students = [each.student for each in standings]
    matches = matching.rows_of(students, layout)
    if not any(matches.values()):
        raise UsageError(
            f"No hand-in belongs to a student in {path}. {matching.advice(students, layout)}"
        )
    grades: dict[int, float] = {}
    for student, row, *_ in standings:
        if not matches.get(student.id):
            filled.unmatched.append(student.id)
            filled.misnamed |= student.site == "plain"
        elif row.total is not None and row.max_total:
            cells = {e.row: cell_of(sheet.rows[e.row], layout.column) for e in matches[student.id]}
            if any(cell.casefold() in EXCUSED for cell in cells.values()):
                filled.excused.append(student.id)
                continue
            grade = round(row.total / row.max_total * filled.maximum, 2)
            held = [cell for cell in cells.values() if cell.casefold() not in NO_GRADE]
            if any(number_in(cell) != grade for cell in held):
                filled.replaced.append(student.id)
            grades |= dict.fromkeys(cells, grade)
            filled.grades += 1
    taken = {each.row for rows in matches.values() for each in rows}
    filled.absent = [each.name for each in layout.enrolled if each.row not in taken]
    filled.content = sheet.filled(layout.column, grades)
    return filled


def _maximum(layout: Layout, path: Path, out_of: float | None) -> float:
    stated = number_in(layout.maximum)
    if out_of is None:
        if not stated:
            found = (
                f"gives the maximum as {layout.maximum!r}" if layout.maximum else "has no maximum"
            )
            raise UsageError(f"{path} {found}. Say with --out-of what full marks are worth.")
        return stated
    if not 0 < out_of < math.inf:
        raise UsageError("--out-of must be above 0.")
    if layout.site == "moodle" and stated and out_of > stated:
        raise UsageError(f"Moodle would skip the grades above its maximum of {layout.maximum}.")
    return out_of
