"""Works out which assignment a file answers, where the file makes that plain."""

import re
from collections.abc import Iterable

from lessongrader.course.catalog import Course
from lessongrader.errors import UsageError
from lessongrader.intake.submission import Submission

_RECORD = re.compile(r"""\blessongrader\.record\(\s*(?:\w+\s*=\s*)?["']([\w-]+)["']""")


def assignment_of(submission: Submission, folder_name: str, course: Course) -> str:
    """By its `record` line, else its task headings, else its own name or its folder's."""
    names = course.names
    code = "\n".join(step.code for step in submission.steps)
    lines = {line.strip("# ") for cell in submission.cells for line in cell.source.splitlines()}
    clues = (
        [name for name in _RECORD.findall(code) if name in names],
        [name for name, exercise in course.exercises.items() if exercise.title in lines],
        _named_in(submission.name, names),
        _named_in(folder_name, names),
        list(course.exercises) if len(course.lessons) == 1 else [],
    )
    found: set[str] = set(next(filter(None, clues), ()))
    lessons = {course.exercises[n].lesson if n in course.exercises else n for n in found}
    if len(found) == 1:
        return found.pop()
    chosen = {name: {each.name for each in group} for name, group in course.assignments.items()}
    if found and len(whole := [name for name, group in chosen.items() if found == group]) == 1:
        return whole[0]
    if len(lessons) == 1:
        return lessons.pop()
    doubt = f"It could be {' or '.join(sorted(found))}" if found else "`lessongrader list` has them"
    raise UsageError(
        f"{submission.name} does not say which assignment it answers: pass --assignment. {doubt}."
    )


def _named_in(file_name: str, names: Iterable[str]) -> list[str]:
    words = "-".join(re.findall(r"[^\W_]+", file_name.lower()))
    return [name for name in names if f"-{name}-" in f"-{words}-"]
