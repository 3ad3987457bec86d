"""The marks given in an output folder."""

from pathlib import Path

from filelock import FileLock

from lessongrader import atomic
from lessongrader.errors import UsageError
from lessongrader.pipeline.folder import MARKS
from lessongrader.pipeline.roll import Roll, Student
from lessongrader.pipeline.versioned import Versioned, read_versioned
from lessongrader.result.model import Mark


class Marks(Versioned):
    """Never pruned: a student who is missing from one batch has their marks back in the next."""

    students: dict[str, dict[str, Mark]] = {}  # by student's key, then by target

    def of(self, student: Student) -> dict[str, Mark]:
        return self.students.get(student.key, {})


def read_marks(out: Path) -> Marks:
    if not (out / MARKS).exists():
        return Marks()
    return read_versioned(out / MARKS, Marks, "It was left as it is: mend it, or restore a copy.")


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
