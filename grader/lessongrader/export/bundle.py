"""Writes the `export` folder of a graded class."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple
from zipfile import ZIP_DEFLATED, ZipFile

from lessongrader import atomic
from lessongrader.export import gradebook
from lessongrader.pipeline import folder
from lessongrader.pipeline.publisher import Publisher
from lessongrader.pipeline.roll import Student, read_roll
from lessongrader.result.row import Row


class Exported(NamedTuple):
    rows: list[Row]
    feedback: Path
    grades: Path  # the filled gradebook, or grades.csv if none was given
    filled: gradebook.Filled | None


def export(
    out: Path, book: Path | None = None, column: str | None = None, out_of: float | None = None
) -> Exported:
    read_roll(out)  # before the lock, which would create a mistyped folder
    target = out / folder.EXPORT
    with folder.locked(out):
        standings = Publisher(out).publish()
        roll = read_roll(out)
        filled = gradebook.fill(book, roll, standings, column, out_of) if book else None
        target.mkdir(exist_ok=True)
        grades = target / "gradebook.csv" if filled else out / folder.GRADES
        if filled:
            atomic.write(grades, filled.content)
        _write_feedback(target / "feedback.zip", out, roll.students)
    return Exported([each.row for each in standings], target / "feedback.zip", grades, filled)


def _write_feedback(path: Path, out: Path, students: Sequence[Student]) -> None:
    with (
        atomic.writing(path) as file,
        ZipFile(file, "w", ZIP_DEFLATED, compresslevel=1, strict_timestamps=False) as archive,
    ):
        for student in students:
            report = folder.of_student(out, student.id) / folder.REPORT
            archive.write(report, (student.feedback_prefix or f"{student.id}_") + "feedback.html")
