"""The written answer of a reference solution. It is for the instructor, and goes in no result."""

import re

from lessongrader.course.catalog import Exercise

_MARKDOWN_CELL = re.compile(r"^# %%.*\[(?:markdown|md)\].*\n((?:(?!# %%)#.*\n?)*)", re.MULTILINE)


def model_answer(exercise: Exercise) -> str:
    """The reference's last Markdown cell, less its heading. Empty if there is none."""
    if not exercise.reference.is_file():
        return ""
    cells = _MARKDOWN_CELL.findall(exercise.reference.read_text("utf-8-sig", errors="replace"))
    text = re.sub(r"(?m)^# ?", "", cells[-1]) if cells else ""
    return re.sub(r"\A#+ .*\n", "", text).strip()
