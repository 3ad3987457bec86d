"""Finds the students and the grade column in a course site's gradebook or worksheet."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from lessongrader.errors import UsageError
from lessongrader.export.sheet import Rows, Sheet, cell_of, number_in
from lessongrader.intake.handin import Site
from lessongrader.intake.sanitize import listed

EXPECTED = (
    "a gradebook of Canvas, Brightspace or Blackboard, or a Moodle grading worksheet: "
    "it must be CSV, with the columns that the site gave it"
)
# What a cell may hold in place of a grade, in lower case.
NO_GRADE = ("", "-", "needs grading", "needs marking", "in progress")
EXCUSED = ("ex", "exempt", "exempted")

_OUR_OWN = ["student", "status", "score"]
_CANVAS_STARTS = (["student", "id"], ["lastname", "firstname", "id"])
_CANVAS_LOGINS = ("sis user id", "sis login id")
_ASSIGNMENT = re.compile(r"(?P<title>.*?)\s*\((?P<id>\d+)\)", re.DOTALL)
_PARTICIPANT = re.compile(r"[^\d,;\t]+?(\d+)")
_MOODLE_LOGINS = ("id number", "username", "email address")
_MOODLE_STATUS = ("status", "estado", "statut", "stato")
_END_OF_LINE = "end of line indicator"
_BRIGHTSPACE_KEYS = ("username", "orgdefinedid")
_BRIGHTSPACE_ITEM = re.compile(
    r"(?P<title>.+?) Points Grade(?P<id>)(?: ?<Numeric(?: MaxPoints:(?P<most>[\d.,]+))?[^<]*>)?",
    re.IGNORECASE,
)
# A calculated column says "up to" before its maximum, and takes no grades.
_BLACKBOARD_ITEM = re.compile(
    r"(?P<title>.+?) ?\[[^\[\]:]+: ?(?P<most>\d[\d.,]*)?(?P<kind>[^\[\]]*)\] ?\|(?P<id>\d+)"
)
_NOT_POINTS = ("percentage", "letter", "text", "complete/incomplete")


class Enrolled(NamedTuple):
    row: int
    name: str
    site_id: str
    logins: frozenset[str]  # what a hand-in from elsewhere may be named, in lower case
    names: frozenset[str] = frozenset()  # what the site's download may call them, as `bare` has it
    groups: frozenset[str] = frozenset()  # in Moodle, the cells of which one may be their group


class Layout(NamedTuple):
    site: Site
    header: int  # a row
    column: int
    maximum: str  # as the file has it
    enrolled: list[Enrolled]
    individual: bool = True  # False where it may be a Moodle team assignment's


def recognises(rows: Rows) -> bool:
    if rows and labels_of(rows[0][:3]) == _OUR_OWN:
        return False  # a name that ends in a number would pass for Moodle's "Participant 7"
    return any(header(rows) is not None for header, _ in _SITES)


def find(sheet: Sheet, wanted: str | None, titles: Sequence[str]) -> Layout:
    """`wanted` names the column. Without it, one of the assignment's `titles` may."""
    headers = ((header(sheet.rows), read) for header, read in _SITES)
    layout = next(read(sheet, at, wanted, titles) for at, read in headers if at is not None)
    for each in layout.enrolled:
        if any(sheet.rows[each.row][len(sheet.rows[layout.header]) :]):
            raise sheet.fault(each.row, "there are more cells than headings.")
    return layout


def worksheet(sheet: Sheet) -> Layout | None:
    """None unless the sheet is Moodle's."""
    site = next(read for header, read in _SITES if header(sheet.rows) is not None)
    return find(sheet, None, ()) if site is _moodle else None


def _canvas_header(rows: Rows) -> int | None:
    for index, row in enumerate(rows):
        if any(labels_of(row[: len(start)]) == start for start in _CANVAS_STARTS):
            return index
    return None


def _canvas(sheet: Sheet, header: int, wanted: str | None, titles: Sequence[str]) -> Layout:
    labels = labels_of(sheet.rows[header])
    id_column = labels.index("id")
    logins = [index for index, label in enumerate(labels) if label in _CANVAS_LOGINS]
    enrolled = [
        Enrolled(index, ", ".join(row[:id_column]), _whole(row[id_column]), _logins(row, logins))
        for index, row in _below(sheet, header).items()
        if cell_of(row, id_column)
    ]
    maxima = next((row for row in sheet.rows if labels_of(row[:1]) == ["points possible"]), [])
    column = _column(sheet, _headings(sheet.rows[header], _ASSIGNMENT), enrolled, wanted, titles)
    return Layout("canvas", header, column, cell_of(maxima, column), enrolled)


def _column(
    sheet: Sheet,
    columns: Mapping[int, re.Match[str]],
    enrolled: list[Enrolled],
    wanted: str | None,
    titles: Sequence[str],
) -> int:
    """Of a gradebook that has a column for each assignment."""
    if not columns:
        raise UsageError(
            f"{sheet.path} has no assignment that takes points. Add or publish it on the site, "
            "and export again."
        )
    names = set(labels_of([wanted] if wanted else titles))
    fitting = [
        index
        for index, found in columns.items()
        if names.intersection(labels_of([found[0], found["title"], found["id"] or found[0]]))
    ]
    if not fitting and not wanted and len(columns) == 1:
        # One that holds grades already may well be another assignment's.
        held = {cell_of(sheet.rows[each.row], min(columns)).casefold() for each in enrolled}
        fitting = list(columns) if held <= {*NO_GRADE, *EXCUSED} else []
    if len(fitting) != 1:
        choices = listed([found[0] for found in columns.values()])
        raise UsageError(f"Say with --column which to fill, by its title or number: {choices}.")
    return fitting[0]


def _headings(row: Sequence[str], pattern: re.Pattern[str]) -> dict[int, re.Match[str]]:
    return {index: found for index, found in enumerate(map(pattern.fullmatch, row)) if found}


def _below(sheet: Sheet, header: int) -> dict[int, Sequence[str]]:
    """The rows under the header, less any that repeat it."""
    labels = labels_of(sheet.rows[header])
    return {
        at: row for at, row in enumerate(sheet.rows) if at > header and labels_of(row) != labels
    }


def _brightspace_header(rows: Rows) -> int | None:
    return next((at for at, row in enumerate(rows) if _END_OF_LINE in labels_of(row)), None)


def _brightspace(sheet: Sheet, header: int, wanted: str | None, titles: Sequence[str]) -> Layout:
    labels = list(map(bare, sheet.rows[header]))
    enrolled = []
    for at, row in _below(sheet, header).items():
        cells = dict(zip(labels, row, strict=False))
        keys = [key for label in _BRIGHTSPACE_KEYS if (key := cells.get(label, "").lstrip("#"))]
        first, last = cells.get("firstname", ""), cells.get("lastname", "")
        # Some institutions have the download put the user name first.
        names = {
            bare(k + name) for k in ("", *keys) for name in (first + last, last + first) if name
        }
        logins = {each.casefold() for each in (*keys, cells.get("email", "")) if each}
        if keys:
            shown = f"{first} {last} ({keys[0]})".strip()
            enrolled.append(Enrolled(at, shown, keys[0], frozenset(logins), frozenset(names)))
    columns = _headings(sheet.rows[header], _BRIGHTSPACE_ITEM)
    column = _column(sheet, columns, enrolled, wanted, titles)
    return Layout("brightspace", header, column, columns[column]["most"] or "", enrolled)


def _blackboard_header(rows: Rows) -> int | None:
    items = (row if "username" in labels_of(row) else row[3:] for row in rows)
    return next((at for at, row in enumerate(items) if _headings(row, _BLACKBOARD_ITEM)), None)


def _blackboard(sheet: Sheet, header: int, wanted: str | None, titles: Sequence[str]) -> Layout:
    labels = labels_of(sheet.rows[header])
    user = labels.index("username") if "username" in labels else 2  # its place in any language
    enrolled = [
        Enrolled(at, f"{', '.join(row[:user])} ({row[user]})", row[user], _logins(row, [user]))
        for at, row in _below(sheet, header).items()
        if cell_of(row, user)
    ]
    columns = _headings(sheet.rows[header], _BLACKBOARD_ITEM)
    columns = {at: found for at, found in columns.items() if found["most"] and found["most"] != "0"}
    column = _column(sheet, columns, enrolled, wanted, titles)
    if (kind := columns[column]["kind"].strip()).casefold() in _NOT_POINTS:
        raise UsageError(
            f"Blackboard shows that column as {kind}, and would misread points. Set its primary "
            "display to Score, and download it again."
        )
    return Layout("blackboard", header, column, columns[column]["most"], enrolled)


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


def _moodle(sheet: Sheet, header: int, wanted: str | None, titles: Sequence[str]) -> Layout:
    labels = labels_of(sheet.rows[header])
    rows = {at: row for at, row in enumerate(sheet.rows) if at > header and _participant(row)}
    [label] = labels_of([wanted or "grade"])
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
    """Without the characters that a site drops from a file's name, and in one Unicode form."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKC", name).casefold()))


def _whole(cell: str) -> str:
    """An id that a spreadsheet took for a number may come back as 101.0."""
    return re.sub(r"^(\d+)[.,]00?$", r"\1", cell)


def labels_of(cells: Sequence[str]) -> list[str]:
    return [" ".join(re.sub("[-_]", " ", cell).casefold().split()) for cell in cells]


def _logins(row: Sequence[str], columns: Sequence[int]) -> frozenset[str]:
    return frozenset(cell_of(row, column).casefold() for column in columns) - {""}


# Moodle's last: it is told by the least.
_SITES = (
    (_canvas_header, _canvas),
    (_brightspace_header, _brightspace),
    (_blackboard_header, _blackboard),
    (_moodle_header, _moodle),
)
