"""Reads when each student handed in, from a Moodle worksheet or a table of students and times."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from lessongrader.errors import UsageError
from lessongrader.export import layouts, matching
from lessongrader.export.layouts import Layout
from lessongrader.export.sheet import Rows, Sheet, cell_of
from lessongrader.intake.times import read_time
from lessongrader.pipeline.decisions import HandInTime, decide
from lessongrader.pipeline.publisher import Standing
from lessongrader.pipeline.roll import Roll, Student

_EMPTY = ("", "-")
_MOODLE_LABEL = "last modified (submission)"
_EXPECTED = "a Moodle grading worksheet, or a CSV table with the columns student and time"


def from_file(path: Path, roll: Roll) -> dict[str, datetime]:
    """By student's key."""
    sheet = Sheet(
        path, lambda rows: _header(rows) is not None or layouts.recognises(rows), _EXPECTED
    )
    if (header := _header(sheet.rows)) is not None:
        return _from_table(sheet, header, roll)
    times = from_worksheet(sheet, layouts.worksheet(sheet), roll.students)
    if not times:
        raise UsageError(f"{path} has no time of a hand-in for anybody in this class.")
    return times


def from_worksheet(
    sheet: Sheet, layout: Layout | None, students: Sequence[Student]
) -> dict[str, datetime]:
    if layout is None or layout.site != "moodle" or (column := _column(sheet, layout)) is None:
        return {}
    times, matches = {}, matching.rows_of(students, layout)
    for student in students:
        rows = [each.row for each in matches.get(student.id, [])]
        given = [at for at in rows if cell_of(sheet.rows[at], column) not in _EMPTY]
        if given:
            times[student.key] = min(_time(sheet, at, column) for at in given)
    return times


def store(out: Path, times: Mapping[str, datetime], standings: Sequence[Standing]) -> None:
    changes = {
        key: {"handed_in": HandInTime(time=times[key], work=each.work)}
        for each in standings
        if (key := each.student.key) in times
    }
    decide(out, lambda decisions: decisions.changed(changes))


def _header(rows: Rows) -> int | None:
    labelled = (set(layouts.labels_of(row)) for row in rows)
    return next((at for at, labels in enumerate(labelled) if {"student", "time"} <= labels), None)


def _from_table(sheet: Sheet, header: int, roll: Roll) -> dict[str, datetime]:
    labels = layouts.labels_of(sheet.rows[header])
    who, when = labels.index("student"), labels.index("time")
    times: dict[str, datetime] = {}
    for at, row in enumerate(sheet.rows):
        if at <= header or cell_of(row, when) in _EMPTY or layouts.labels_of(row) == labels:
            continue
        if any(row[len(labels) :]):
            raise sheet.fault(at, "there are more cells than headings. Put the time in quotes.")
        try:
            student = roll.student(cell_of(row, who))
        except UsageError as error:
            raise sheet.fault(at, str(error)) from error
        time = _time(sheet, at, when)
        if times.setdefault(student.key, time) != time:
            raise sheet.fault(at, f"{student.id} has another time further up.")
    return times


def _column(sheet: Sheet, layout: Layout) -> int | None:
    labels = layouts.labels_of(sheet.rows[layout.header])
    if _MOODLE_LABEL in labels:
        return labels.index(_MOODLE_LABEL)
    if labels[layout.column] == "grade":
        return None
    # In any language, two columns of times follow the grade: the hand-in's, then the grade's.
    columns = []
    for column in range(layout.column + 2, len(labels)):
        cells = [cell_of(sheet.rows[each.row], column) for each in layout.enrolled]
        if all(cell == "-" for cell in cells):
            columns.append(column)
            continue
        with suppress(ValueError):
            read_time(next(cell for cell in cells if cell != "-"))
            columns.append(column)
    return columns[0] if len(columns) > 1 else None


def _time(sheet: Sheet, row: int, column: int) -> datetime:
    try:
        return read_time(cell_of(sheet.rows[row], column))
    except ValueError as error:
        raise sheet.fault(row, str(error)) from error
