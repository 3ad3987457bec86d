"""One hand-in, and all that a worker needs to know to grade it."""

from pathlib import Path
from typing import Literal

from lessongrader.intake.handin import HandIn
from lessongrader.run.protocol import RunOptions
from lessongrader.value import Value


class Job(Value):
    hand_in: HandIn
    course: Path
    assignment: str
    out: Path  # where result.json and report.html go
    program: Path | None = None  # where its code goes, to be compared with the class's
    options: RunOptions = RunOptions()
    cache: Path | None = None
    hidden: tuple[Path, ...] = ()  # unreadable even if they lie inside Python's own folders
    # "calibrate" judges without bands. "record" writes evidence.json and judges nothing.
    purpose: Literal["grade", "calibrate", "record"] = "grade"
