"""Writes the `export` folder of a graded class."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple
from zipfile import ZIP_DEFLATED, ZipFile

from lessongrader import atomic
from lessongrader.export import gradebook, hand_in_times, layouts
from lessongrader.export.sheet import Sheet
from lessongrader.pipeline import folder, notices, ownership, unfinished
from lessongrader.pipeline.publisher import Publisher
from lessongrader.pipeline.roll import Student, read_roll
from lessongrader.result.attention import Attention
from lessongrader.result.row import Row

_GRADEBOOK, _FEEDBACK = "gradebook.csv", "feedback.zip"
_SIGNATURE = b"lessongrader"  # the archive's comment


class Exported(NamedTuple):
    rows: list[Row]
    feedback: Path
    grades: Path  # the filled gradebook, or grades.csv if none was given
    filled: gradebook.Filled | None
    notices: list[str]


def export(
    out: Path, book: Path | None = None, column: str | None = None, out_of: float | None = None
) -> Exported:
    if not (out / folder.UNFINISHED).exists():
        read_roll(out)  # before the lock, which would create a mistyped folder
    target = out / folder.EXPORT
    feedback = target / _FEEDBACK
    grades = target / _GRADEBOOK if book else out / folder.GRADES
    with folder.locked(out):
        unfinished.require_none(out)
        _require_ours(target, book)
        publisher = Publisher(out)
        standings, roll, filled = publisher.publish(), read_roll(out), None
        if book:
            sheet = Sheet(book, layouts.recognises, layouts.EXPECTED)
            layout = layouts.find(sheet, column, (roll.assignment, roll.title))
            untimed = [each for each in standings if Attention.TIME_UNKNOWN in each.row.attention]
            if untimed:
                times = hand_in_times.from_worksheet(sheet, layout, roll.students)
                hand_in_times.store(out, times, untimed)
                standings = publisher.publish()
            filled = gradebook.fill(sheet, layout, standings, out_of)
        target.mkdir(exist_ok=True)
        if filled:
            ownership.write_table(grades, filled.content)
        _write_feedback(feedback, out, roll.students)
        unowned = list(notices.unowned_marks(out, standings))
    return Exported([each.row for each in standings], feedback, grades, filled, unowned)


def _require_ours(target: Path, book: Path | None) -> None:
    if target.is_file():
        raise ownership.refusal(target)
    feedback, grades = target / _FEEDBACK, target / _GRADEBOOK
    ownership.require_ours([feedback])
    if book and not ownership.is_ours(grades):
        # Version 0.1.0 kept no digest, and wrote its archive straight after its gradebook.
        is_newer = feedback.exists() and feedback.stat().st_mtime >= grades.stat().st_mtime
        is_released = is_newer and not feedback.read_bytes().endswith(_SIGNATURE)
        if not is_released or book.resolve() == grades.resolve():
            raise ownership.refusal(grades)


def _write_feedback(path: Path, out: Path, students: Sequence[Student]) -> None:
    with (
        atomic.writing(path) as file,
        ZipFile(file, "w", ZIP_DEFLATED, compresslevel=1, strict_timestamps=False) as archive,
    ):
        archive.comment = _SIGNATURE
        for student in students:
            report = folder.of_student(out, student.id) / folder.REPORT
            archive.write(report, (student.feedback_prefix or f"{student.id}_") + "feedback.html")
