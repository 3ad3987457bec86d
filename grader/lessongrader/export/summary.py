"""Tells the instructor what was exported or taken off, and names every exception."""

from collections.abc import Iterator, Mapping, Sequence

from lessongrader.export.uploads import Exported
from lessongrader.pipeline import lateness
from lessongrader.pipeline.decisions import Deadline
from lessongrader.report.wording import counted, number
from lessongrader.result.attention import Attention
from lessongrader.result.row import Row


def lines(exported: Exported) -> Iterator[str]:
    rows, filled = exported.rows, exported.filled
    groups = {
        "Not final until `review` is finished, so no grade is given": [
            row.student for row in rows if row.score is not None and row.total is None
        ],
        "Not graded, so no grade is given": [
            f"{row.student}: {row.problem}" for row in rows if row.score is None
        ],
    }
    groups |= _late(rows)
    if filled:
        groups |= {
            "Handed in, but matched to no single row of the gradebook": filled.unmatched,
            "In the gradebook, but matched to no hand-in": filled.absent,
            "Excused, and left so": filled.excused,
            "Had another grade, which was replaced": filled.replaced,
        }
    yield from _listed(groups)
    if filled and filled.misnamed:
        yield (
            "A file that is not from the site's download is matched by its name, which must be the "
            "student's login. Rename it, run `batch` on it, and `move` the marks to the new name."
        )
    yield from exported.notices
    if filled:
        grades = counted(filled.grades, "grade")
        yield f'Filled {grades} into "{filled.column}", out of {number(filled.maximum)}.'
        if filled.site == "canvas" and filled.absent:
            yield (
                "In a group assignment, Canvas gives one member's grade to the whole group, "
                "so leave the other members' cells as they are."
            )
        if filled.site == "moodle":
            yield (
                "Moodle skips a row that changed after the worksheet was downloaded, "
                "unless its upload form is told to allow that."
            )
    else:
        yield "To fill in your gradebook, give its file with --gradebook."


def lateness_lines(deadline: Deadline | None, rows: Sequence[Row]) -> Iterator[str]:
    if deadline is None:
        yield "There is no due date, so nothing is taken off."
        return
    grace = f", with {counted(deadline.grace_minutes, 'minute')} of grace"
    yield f"Due on {lateness.shown(deadline.due)}{grace if deadline.grace_minutes else ''}."
    yield lateness.policy(deadline)
    yield from _listed(_late(rows))


def _late(rows: Sequence[Row]) -> dict[str, list[str]]:
    def outcome(row: Row) -> str:
        days = next(each.shared for each in row.causes if each.reason is Attention.LATE)
        off = sum(-each.points for each in row.adjustments if each.kind == "late")
        return ", ".join(filter(None, [days, f"{counted(off, 'point') if off else 'nothing'} off"]))

    return {
        "Late": [f"{r.student}: {outcome(r)}" for r in rows if Attention.LATE in r.attention],
        "Time of hand-in unknown, so days may be uncounted; give it with `deadline --times`": [
            row.student for row in rows if Attention.TIME_UNKNOWN in row.attention
        ],
    }


def _listed(groups: Mapping[str, Sequence[str]]) -> Iterator[str]:
    for heading, students in groups.items():
        if students:
            yield f"{heading} ({len(students):,}):"
            yield from (f"- {student}" for student in students)
