"""Who is in the class of an output folder."""

from collections.abc import Sequence
from pathlib import Path
from typing import Self

from lessongrader import atomic
from lessongrader.course.catalog import Assignment
from lessongrader.course.model_answer import model_answer
from lessongrader.errors import UsageError
from lessongrader.intake.handin import HandIn, Site
from lessongrader.pipeline.folder import ROLL
from lessongrader.pipeline.versioned import Versioned, read_versioned
from lessongrader.value import Value


class Student(Value):
    id: str
    name: str
    site: Site
    site_id: str
    feedback_prefix: str
    late: bool

    @property
    def key(self) -> str:
        """What marks are filed under. An id changes with the name, as when blind marking ends."""
        return self.id if self.site == "plain" else f"{self.site}:{self.site_id}"


class Question(Value):
    """What a marker needs that no result may hold."""

    title: str
    model_answer: str


class Roll(Versioned):
    """Written by each `batch`, so that later steps need neither the hand-ins nor the course."""

    assignment: str
    title: str
    questions: dict[str, Question]  # by exercise
    students: tuple[Student, ...]

    @classmethod
    def of(cls, assignment: Assignment, hand_ins: Sequence[HandIn]) -> Self:
        return cls(
            assignment=assignment.name,
            title=assignment.title,
            questions={
                each.name: Question(title=each.title, model_answer=model_answer(each))
                for each in assignment.exercises
            },
            students=[Student.model_validate(each, from_attributes=True) for each in hand_ins],
        )


def write_roll(out: Path, roll: Roll) -> None:
    atomic.write(out / ROLL, roll.model_dump_json(indent=1))


def read_roll(out: Path) -> Roll:
    if not (out / ROLL).is_file():
        raise UsageError(f"{out} holds no graded class. Give the folder that `batch` wrote.")
    return read_versioned(out / ROLL, Roll, "Run `batch` again.")
