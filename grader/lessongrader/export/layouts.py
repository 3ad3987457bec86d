"""Finds the students and the grade column in a Canvas gradebook or a Moodle grading worksheet."""

import re
from collections.abc import Sequence
from typing import Literal, NamedTuple

from lessongrader.errors import UsageError
from lessongrader.export.sheet import Rows, Sheet, cell_of, number_in
from lessongrader.intake.sanitize import listed

_OUR_OWN = ["student", "status", "score"]
_CANVAS_STARTS = (["student", "id"], ["lastname", "firstname", "id"])
_CANVAS_LOGINS = ("sis user id", "sis login id")
_ASSIGNMENT = re.compile(r"(?P<title>.*?)\s*\((?P<id>\d+)\)", re.DOTALL)
_PARTICIPANT = re.compile(r"[^\d,;\t]+?(\d+)")
_MOODLE_LOGINS = ("id number", "username", "email address")
_MOODLE_STATUS = ("status", "estado", "statut", "stato")


class Enrolled(NamedTuple):
    row: int
    name: str
    site_id: str
    logins: frozenset[str]  # what a hand-in from elsewhere may be named, in lower case
    names: frozenset[str] = frozenset()  # what the site's download may call them, as `bare` has it
    groups: frozenset[str] = frozenset()  # in Moodle, the cells of which one may be their group


class Layout(NamedTuple):
    site: Literal["canvas", "moodle"]
    header: int  # a row
    column: int
    maximum: str  # as the file has it
    enrolled: list[Enrolled]
    individual: bool = True  # False where it may be a Moodle team assignment's


def recognises(rows: Rows) -> bool:
    if rows and _labels(rows[0][:3]) == _OUR_OWN:
        return False  # a name that ends in a number would pass for Moodle's "Participant 7"
    return _canvas_header(rows) is not None or _moodle_header(rows) is not None


def find(sheet: Sheet, wanted: str | None, titles: Sequence[str]) -> Layout:
    """`wanted` names the column. Without it, one of the assignment's `titles` may."""
    if (header := _canvas_header(sheet.rows)) is not None:
        layout = _canvas(sheet, header, wanted, titles)
    else:
        layout = _moodle(sheet, _moodle_header(sheet.rows) or 0, wanted)
    for each in layout.enrolled:
        if any(sheet.rows[each.row][len(sheet.rows[layout.header]) :]):
            line = sheet.records[each.row].line
            raise UsageError(f"{sheet.path}, line {line}: there are more cells than headings.")
    return layout


def _canvas_header(rows: Rows) -> int | None:
    for index, row in enumerate(rows):
        if any(_labels(row[: len(start)]) == start for start in _CANVAS_STARTS):
            return index
    return None


def _canvas(sheet: Sheet, header: int, wanted: str | None, titles: Sequence[str]) -> Layout:
    labels = _labels(sheet.rows[header])
    id_column = labels.index("id")
    logins = [index for index, label in enumerate(labels) if label in _CANVAS_LOGINS]
    enrolled = [
        Enrolled(index, ", ".join(row[:id_column]), _whole(row[id_column]), _logins(row, logins))
        for index, row in enumerate(sheet.rows)
        if index > header and cell_of(row, id_column) and _labels(row) != labels
    ]
    maxima = next((row for row in sheet.rows if _labels(row[:1]) == ["points possible"]), [])
    column = _canvas_column(sheet, header, enrolled, wanted, titles)
    return Layout("canvas", header, column, cell_of(maxima, column), enrolled)


def _canvas_column(
    sheet: Sheet, header: int, enrolled: list[Enrolled], wanted: str | None, titles: Sequence[str]
) -> int:
    headings = enumerate(map(_ASSIGNMENT.fullmatch, sheet.rows[header]))
    columns = {index: found for index, found in headings if found}
    if not columns:
        raise UsageError(f"{sheet.path} has no assignment. Publish it in Canvas, and export again.")
    names = set(_labels([wanted] if wanted else titles))
    fitting = [
        index
        for index, found in columns.items()
        if names.intersection(_labels([found[0], found["title"], found["id"]]))
    ]
    if not fitting and not wanted and len(columns) == 1:
        # One that holds grades already may well be another assignment's.
        held = {cell_of(sheet.rows[each.row], min(columns)).upper() for each in enrolled}
        fitting = list(columns) if held <= {"", "EX"} else []
    if len(fitting) != 1:
        choices = listed([found[0] for found in columns.values()])
        raise UsageError(f"Say with --column which to fill, by its title or number: {choices}.")
    return fitting[0]


def _moodle_header(rows: Rows) -> int | None:
    """Its labels are in the user's language, so it is told by the participant below it."""
    above = None
    for index, row in enumerate(rows):
        if above is not None and len(rows[above]) > 3 and _participant(row):
            return above
        if any(row):
            above = index
    return None


def _participant(row: Sequence[str]) -> str:
    found = _PARTICIPANT.fullmatch(row[0]) if any(row[1:]) else None
    return found[1] if found else ""


def _moodle(sheet: Sheet, header: int, wanted: str | None) -> Layout:
    labels = _labels(sheet.rows[header])
    rows = {at: row for at, row in enumerate(sheet.rows) if at > header and _participant(row)}
    [label] = _labels([wanted or "grade"])
    column = labels.index(label) if label in labels else None
    if column is None and not wanted:
        column = _before_maximum(list(rows.values()))
    if column is None:
        choices = listed(sheet.rows[header])
        raise UsageError(f"Say with --column which holds the grade in {sheet.path}: {choices}.")
    after = labels.index("maximum grade") if "maximum grade" in labels else column + 1
    maxima = {cell_of(row, after) for row in rows.values()} - {""}
    if "scale" in labels or any("\n" in each for each in maxima):  # one level on each line
        raise UsageError(
            f"The assignment of {sheet.path} is graded on a scale, and Moodle would skip every "
            "number. Set its grade type to Point, and download the worksheet again."
        )
    logins = [index for index, label in enumerate(labels) if label in _MOODLE_LOGINS]
    # A team assignment has a column for the group, between the status and the grade.
    individual = "group" not in labels and (
        labels[column] == "grade" or labels[column - 1] in _MOODLE_STATUS
    )
    groups = [labels.index("group")] if "group" in labels else range(2, column)
    enrolled = [
        _moodle_participant(at, row, logins, () if individual else groups)
        for at, row in rows.items()
    ]
    return Layout("moodle", header, column, " or ".join(sorted(maxima)), enrolled, individual)


def _moodle_participant(
    at: int, row: Sequence[str], logins: Sequence[int], group_columns: Sequence[int]
) -> Enrolled:
    site_id = _participant(row)
    groups = frozenset(cell_of(row, column) for column in group_columns) - {""}
    # Blind marking says "Participant". Older releases put the group before each member's name.
    names = [row[1], row[0].removesuffix(site_id), *(group + row[1] for group in groups)]
    shown = f"{row[1]} ({row[0]})"
    return Enrolled(at, shown, site_id, _logins(row, logins), frozenset(map(bare, names)), groups)


def _before_maximum(rows: Rows) -> int | None:
    """In any language the grade is followed by its maximum, the last number that all rows share."""
    for column in reversed(range(2, len(rows[0]) - 1)):
        maxima = {cell_of(row, column + 1) for row in rows}
        grades = {cell_of(row, column) for row in rows} - {"", "-"}
        if len(maxima) == 1 and all(map(number_in, maxima)):
            return column if None not in map(number_in, grades) else None
    return None


def bare(name: str) -> str:
    """Without the characters that Moodle drops from a file's name."""
    return "".join(filter(str.isalnum, name.casefold()))


def _whole(cell: str) -> str:
    """An id that a spreadsheet took for a number may come back as 101.0."""
    return re.sub(r"^(\d+)[.,]00?$", r"\1", cell)


def _labels(cells: Sequence[str]) -> list[str]:
    return [" ".join(re.sub("[-_]", " ", cell).casefold().split()) for cell in cells]


def _logins(row: Sequence[str], columns: Sequence[int]) -> frozenset[str]:
    return frozenset(cell_of(row, column).casefold() for column in columns) - {""}
