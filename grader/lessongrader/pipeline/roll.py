"""Who is in the class of an output folder."""

from difflib import get_close_matches
from pathlib import Path
from typing import Self

from pydantic import NaiveDatetime

from lessongrader import atomic
from lessongrader.course.catalog import Assignment
from lessongrader.course.model_answer import model_answer
from lessongrader.errors import UsageError
from lessongrader.intake.handin import Site
from lessongrader.intake.roster import folded
from lessongrader.intake.sanitize import listed
from lessongrader.pipeline import unfinished
from lessongrader.pipeline.folder import ROLL
from lessongrader.pipeline.versioned import Versioned, read_versioned
from lessongrader.value import Value


class Student(Value):
    id: str
    name: str
    site: Site
    site_id: str
    feedback_prefix: str
    late: bool  # as Canvas says
    handed_in: NaiveDatetime | None = None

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
    def of(cls, assignment: Assignment) -> Self:
        """With no students yet."""
        return cls(
            assignment=assignment.name,
            title=assignment.title,
            questions={
                each.name: Question(title=each.title, model_answer=model_answer(each))
                for each in assignment.exercises
            },
            students=(),
        )

    def student(self, name: str) -> Student:
        """By id; or else by the site's id or the name, in any letter case, if only one has it."""
        wanted = folded(" ".join(name.split()))
        found = [each for each in self.students if each.id == name] or [
            each
            for each in self.students
            if wanted in map(folded, (each.id, each.key, each.site_id, each.name))
        ]
        if len(found) == 1:
            return found[0]
        if found:
            ids = listed([each.id for each in found])
            raise UsageError(f"{name} could be any of {ids}. Give the id.")
        near = get_close_matches(name, [each.id for each in self.students])
        advice = f"Did you mean {listed(near)}?" if near else "The ids are in grades.csv."
        raise UsageError(f"The class has no student {name}. {advice}")


def write_roll(out: Path, roll: Roll) -> None:
    atomic.write(out / ROLL, roll.model_dump_json(indent=1))


def read_roll(out: Path) -> Roll:
    if not (out / ROLL).is_file():
        unfinished.require_none(out)
        raise UsageError(f"{out} holds no graded class. Give the folder that `batch` wrote.")
    return read_versioned(out / ROLL, Roll, "Run `batch` again on the whole class.")
