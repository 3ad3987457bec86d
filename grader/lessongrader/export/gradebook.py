"""Fills the final grades into the instructor's own gradebook file."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from lessongrader.errors import UsageError
from lessongrader.export import layouts
from lessongrader.export.layouts import Enrolled, Layout
from lessongrader.export.sheet import Sheet, cell_of, number_in
from lessongrader.pipeline.publisher import Standing
from lessongrader.pipeline.roll import Roll, Student


@dataclass
class Filled:
    """The new file, and who was not simply filled in."""

    column: str
    maximum: float
    content: bytes = b""
    grades: int = 0
    replaced: list[str] = field(default_factory=list)  # had another grade in the file
    excused: list[str] = field(default_factory=list)
    unmatched: list[str] = field(default_factory=list)
    absent: list[str] = field(default_factory=list)  # rows that no hand-in was matched to
    members: dict[str, list[str]] = field(default_factory=dict)  # the site's ids, of each group


def fill(
    path: Path, roll: Roll, standings: Sequence[Standing], column: str | None, out_of: float | None
) -> Filled:
    """A cell for which there is no final grade is left as it is."""
    sheet = Sheet(path, layouts.recognises)
    layout = layouts.find(sheet, column, (roll.assignment, roll.title))
    filled = Filled(sheet.rows[layout.header][layout.column], _maximum(layout, path, out_of))
    students = [each.student for each in standings]
    groups = _groups(layout, students)
    matches = _match(layout, [each for each in students if each.id not in groups]) | groups
    filled.members = {id: [each.site_id for each in rows] for id, rows in groups.items()}
    if not any(matches.values()):
        raise UsageError(
            f"No hand-in belongs to a student in {path}. Is it from the same course and assignment?"
        )
    grades: dict[int, float] = {}
    for student, row, *_ in standings:
        if not matches.get(student.id):
            filled.unmatched.append(student.id)
        elif row.total is not None and row.max_total:
            cells = {e.row: cell_of(sheet.rows[e.row], layout.column) for e in matches[student.id]}
            if "EX" in map(str.upper, cells.values()):
                filled.excused.append(student.id)
                continue
            grade = round(row.total / row.max_total * filled.maximum, 2)
            if any(cell not in ("", "-") and number_in(cell) != grade for cell in cells.values()):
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


def _groups(layout: Layout, students: Sequence[Student]) -> dict[str, list[Enrolled]]:
    """Moodle names a group's hand-in by the group, with an id that a student may have as well."""
    people = {(each.site_id, each.own_name) for each in layout.enrolled}
    by_detail = defaultdict(list)
    for each in layout.enrolled:
        for detail in each.details:
            by_detail[detail].append(each)
    names = {s: layouts.bare(s.name) for s in students if s.site == "moodle"}
    uses = Counter(names.values())
    return {
        student.id: by_detail[name] if uses[name] == 1 else []
        for student, name in names.items()
        if name in by_detail and (student.site_id, name) not in people
    }


def _match(layout: Layout, students: Sequence[Student]) -> dict[str, list[Enrolled]]:
    """By the site's id, or by an exact login for work from elsewhere. Never by name."""
    by_id, by_login = defaultdict(list), defaultdict(list)
    for each in layout.enrolled:
        by_id[each.site_id].append(each)
        for login in each.logins:
            by_login[login].append(each)

    def candidates(student: Student) -> list[Enrolled]:
        if student.site in ("canvas", "moodle"):
            return by_id[student.site_id] if student.site == layout.site else []
        return by_login[student.site_id.casefold()]

    found = {student.id: candidates(student) for student in students}
    claims = Counter(each.row for rows in found.values() for each in rows)
    return {
        student: rows
        for student, rows in found.items()
        if len({each.site_id for each in rows}) == 1 and all(claims[e.row] == 1 for e in rows)
    }
