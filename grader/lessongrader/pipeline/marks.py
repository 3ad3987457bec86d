"""The marks given in an output folder, with who changed each and when."""

import hashlib
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import ClassVar, NamedTuple, Self

from filelock import FileLock
from pydantic import AwareDatetime, ValidationError

from lessongrader import atomic
from lessongrader.errors import UsageError
from lessongrader.pipeline import folder
from lessongrader.pipeline.roll import Roll, Student, read_roll
from lessongrader.pipeline.versioned import Versioned, read_versioned
from lessongrader.result import marking
from lessongrader.result.model import Mark, Result
from lessongrader.value import Value


class ConflictError(UsageError):
    """A mark is no longer the one that its editor saw."""


class Change(Value):
    marker: str
    at: AwareDatetime  # the changes of one action share it
    before: Mark | None = None


class Edit(NamedTuple):
    key: str  # of the student
    target: str
    mark: Mark | None  # None takes a mark back
    seen: str | None = None  # the `version` that it replaces; None replaces any


def version(mark: Mark | None) -> str:
    return hashlib.sha256(mark.model_dump_json().encode()).hexdigest()[:16] if mark else ""


class Marks(Versioned):
    """Never pruned: a student who is missing from one batch has their marks back in the next."""

    students: dict[str, dict[str, Mark]] = {}  # by student's key, then by target
    history: dict[str, dict[str, tuple[Change, ...]]] = {}  # likewise; oldest first

    def of(self, student: Student) -> dict[str, Mark]:
        return self.students.get(student.key, {})

    def get(self, key: str, target: str) -> Mark | None:
        return self.students.get(key, {}).get(target)

    def changes(self, key: str, target: str) -> tuple[Change, ...]:
        return self.history.get(key, {}).get(target, ())

    def latest_changes(self) -> Iterator[tuple[str, str, Change]]:
        """With the student's key and the target. Only these can be undone."""
        for key, own in self.history.items():
            yield from ((key, target, changes[-1]) for target, changes in own.items() if changes)

    def edited(self, edits: Sequence[Edit], marker: str, at: datetime) -> Self:
        students, history = dict(self.students), dict(self.history)
        for key, target, mark, seen in edits:
            before = self.get(key, target)
            if seen not in (None, version(before)):
                raise ConflictError("The mark was changed after this page was opened.")
            own = {each: kept for each, kept in students.get(key, {}).items() if each != target}
            students[key] = own | ({target: mark} if mark else {})
            changes = (*self.changes(key, target), Change(marker=marker, at=at, before=before))
            history[key] = history.get(key, {}) | {target: changes}
        return self.model_copy(update={"students": students, "history": history})


class MarkFile:
    """`marks.json`. A process parses it only when its content has changed."""

    _known: ClassVar[tuple[bytes | None, Marks | None]] = None, None

    def __init__(self, out: Path) -> None:
        self._path = out / folder.MARKS
        # Not the folder's lock, which a regrade holds for as long as it runs.
        self.lock = FileLock(out / ".marks.lock")

    def read(self) -> Marks:
        if not self._path.exists():
            return Marks()
        content, (known, marks) = self._path.read_bytes(), MarkFile._known
        if marks is None or content != known:
            advice = "It was left as it is: mend it, or restore a copy."
            marks = read_versioned(self._path, Marks, advice)
            MarkFile._known = content, marks
        return marks

    def write(self, marks: Marks) -> None:
        """The caller holds the lock."""
        content = marks.model_dump_json(indent=1).encode()
        atomic.write(self._path, content)
        MarkFile._known = content, marks

    def store(self, edits: Sequence[Edit], marker: str = "") -> datetime:
        """Makes all the edits or none, as one action. It is on disk when its time is returned."""
        with self.lock:
            at = datetime.now(UTC)
            self.write(self.read().edited(edits, marker, at))
        return at


def read_marks(out: Path) -> Marks:
    return MarkFile(out).read()


def store_mark(out: Path, student: Student, target: str, mark: Mark | None) -> None:
    """In place of whatever mark there is. None takes a mark back."""
    MarkFile(out).store([Edit(student.key, target, mark)])


def check_folder(out: Path, roll: Roll) -> None:
    """Before the long wait: its marks must be sound, and not those of another assignment."""
    marked = {
        marking.exercise_of(target) for own in read_marks(out).students.values() for target in own
    }
    if marked and marked.isdisjoint(roll.questions):
        raise UsageError(f"{out} holds your marks for {min(marked)}. Choose another --out.")


def upgrade_marks(out: Path) -> None:
    """Before a regrade replaces the results that the marks of version 0.1.0 were given to.

    Those marks know only a digest of the passages that were found then. They get the digest of the
    file and the answer's text, as later marks have.
    """
    try:
        roll = read_roll(out)
    except UsageError:  # the first batch, or one that is to replace a damaged list
        return
    file = MarkFile(out)
    with file.lock:
        marks = file.read()
        students = dict(marks.students)
        for student in roll.students:
            own = marks.of(student)
            if any(not mark.file and not marking.is_check(name) for name, mark in own.items()):
                with suppress(FileNotFoundError, ValidationError):  # the regrade replaces it
                    result = folder.read_result(folder.of_student(out, student.id))
                    students[student.key] = own | dict(_upgraded(result, own))
        if students != marks.students:
            file.write(marks.model_copy(update={"students": students}))


def _upgraded(result: Result, marks: dict[str, Mark]) -> Iterator[tuple[str, Mark]]:
    for name, target in marking.targets(result).items():
        if (mark := marks.get(name)) and mark.basis == target.basis:
            facts = {"file": target.file, "answer": marking.answer_text(result, name)}
            yield name, mark.model_copy(update=facts)
