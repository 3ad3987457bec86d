"""The instructor's own files in an output folder: who is in the class, and the marks given."""

from collections.abc import Sequence
from pathlib import Path
from typing import Literal, Self, TypeVar

from filelock import FileLock
from pydantic import ConfigDict, Field, ValidationError

from lessongrader import atomic
from lessongrader.course.catalog import Assignment
from lessongrader.course.model_answer import model_answer
from lessongrader.errors import UsageError
from lessongrader.intake.handin import HandIn, Site
from lessongrader.pipeline.folder import MARKS, ROLL
from lessongrader.result.model import Mark
from lessongrader.value import Value


class _Versioned(Value):
    model_config = ConfigDict(serialize_by_alias=True, validate_by_name=True)

    schema_version: Literal[1] = Field(default=1, alias="schema")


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


class Roll(_Versioned):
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


class Marks(_Versioned):
    """Never pruned: a student who is missing from one batch has their marks back in the next."""

    students: dict[str, dict[str, Mark]] = {}  # by student's key, then by target

    def of(self, student: Student) -> dict[str, Mark]:
        return self.students.get(student.key, {})


def write_roll(out: Path, roll: Roll) -> None:
    atomic.write(out / ROLL, roll.model_dump_json(indent=1))


def read_roll(out: Path) -> Roll:
    if not (out / ROLL).is_file():
        raise UsageError(f"{out} holds no graded class. Give the folder that `batch` wrote.")
    return _read(out / ROLL, Roll, "Run `batch` again.")


def read_marks(out: Path) -> Marks:
    if not (out / MARKS).exists():
        return Marks()
    return _read(out / MARKS, Marks, "It was left as it is: mend it, or restore a copy.")


def check_folder(out: Path, roll: Roll) -> None:
    """Before the long wait: its marks must be sound, and not those of another assignment."""
    marked = {
        target.partition("/")[0] for own in read_marks(out).students.values() for target in own
    }
    if marked and marked.isdisjoint(roll.questions):
        raise UsageError(f"{out} holds your marks for {min(marked)}. Choose another --out.")


def store_mark(out: Path, student: Student, target: str, mark: Mark | None) -> None:
    """On disk when this returns. None takes a mark back."""
    # Not the folder's lock, which a regrade holds for as long as it runs.
    with FileLock(out / ".marks.lock"):
        marks = read_marks(out)
        own = {each: kept for each, kept in marks.of(student).items() if each != target}
        own |= {target: mark} if mark else {}
        changed = Marks(students=marks.students | {student.key: own})
        atomic.write(out / MARKS, changed.model_dump_json(indent=1))


_File = TypeVar("_File", bound=_Versioned)


def _read(path: Path, kind: type[_File], advice: str) -> _File:
    try:
        return kind.model_validate_json(path.read_bytes())
    except ValidationError as error:
        if any(each["loc"] == ("schema",) for each in error.errors()):
            raise UsageError(f"{path} was written by a later lessongrader: upgrade.") from error
        first = error.errors()[0]
        cause = " ".join([*map(str, first["loc"]), first["msg"]])
        raise UsageError(f"{path} is damaged ({cause}). {advice}") from error
