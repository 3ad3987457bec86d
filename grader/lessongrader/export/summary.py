"""Tells the instructor what was exported, and names everyone who was not."""

from collections.abc import Iterator

from lessongrader.export.bundle import Exported
from lessongrader.report.wording import counted, number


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
    if filled:
        groups |= {
            "Handed in, but matched to no single row of the gradebook": filled.unmatched,
            "In the gradebook, but matched to no hand-in": filled.absent,
            "Excused, and left so": filled.excused,
            "Had another grade, which was replaced": filled.replaced,
        }
    for heading, students in groups.items():
        if students:
            yield f"{heading} ({len(students):,}):"
            yield from (f"- {student}" for student in students)
    yield from exported.notices
    if filled:
        grades = counted(filled.grades, "grade")
        yield f'Filled {grades} into "{filled.column}", out of {number(filled.maximum)}.'
        if filled.site == "moodle":
            yield (
                "Moodle skips a row that changed after the worksheet was downloaded, "
                "unless its upload form is told to allow that."
            )
    else:
        yield "To fill in your Canvas or Moodle gradebook, give its file with --gradebook."
