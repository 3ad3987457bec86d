"""The class as a review sees it, kept in step with the output folder."""

import hashlib
import logging
import threading
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from filelock import Timeout

from lessongrader.errors import LessongraderError
from lessongrader.pipeline import folder
from lessongrader.pipeline.marks import Edit, MarkFile, Marks
from lessongrader.pipeline.publisher import Publisher, Standing
from lessongrader.pipeline.roll import Student, read_roll
from lessongrader.result import marking
from lessongrader.review.reservations import Reservations

_PAUSE = 1.0  # seconds without a new mark, after which the reports are brought up to date


@dataclass
class Member:
    """A student, under a handle that gives no name away."""

    handle: str
    key: str
    standing: Standing
    targets: dict[str, marking.Target]  # as last read, which a running batch may have overtaken

    @property
    def student(self) -> Student:
        return self.standing.student

    def takes(self, target: str) -> bool:
        """No new mark is given to a whole exercise whose questions each get one."""
        return target in self.targets and not self.targets[target].parts

    def state(self, marks: Marks, target: str) -> marking.State:
        return marking.state(self.targets, marks.students.get(self.key, {}), target)


class Review:
    def __init__(self, out: Path) -> None:
        self.out = out
        self.roll = read_roll(out)
        self.marks = MarkFile(out)
        self.reservations = Reservations(out, self.marks.lock)
        self.members: dict[str, Member] = {}  # by handle, in the order of their ids
        self.is_behind = False  # another command has the folder, so the reports must wait
        self._publisher = Publisher(out)
        self._publishing = threading.Lock()
        self._graded_at = 0
        self._timer: threading.Timer | None = None
        self.publish()

    def publish(self, wait: bool = True) -> None:
        try:
            with self._publishing, folder.locked(self.out, wait):
                standings = self._publisher.publish()
                self.roll = read_roll(self.out)
                self.members = {each.handle: each for each in map(_member, standings)}
                self._graded_at, self.is_behind = self._roll_written_at(), False
        except Timeout:
            self.is_behind = True

    def follow_regrade(self) -> None:
        if self.is_behind or self._roll_written_at() != self._graded_at:
            self.publish(wait=False)

    def close(self) -> None:
        if self._timer:
            self._timer.cancel()
            self.publish()

    def title(self, question: str) -> str:
        exercise, _, number = question.partition(".")
        known = self.roll.questions.get(exercise)
        return (known.title if known else exercise) + (f", question {number}" if number else "")

    def questions(self) -> list[str]:
        """The targets of the written answers."""
        kinds = {tuple(member.targets): member.targets for member in self.members.values()}
        asked = (name for own in kinds.values() for name in own if not own[name].parts)
        return [name for name in dict.fromkeys(asked) if not marking.is_check(name)]

    def store(self, edits: Sequence[Edit], marker: str) -> datetime:
        """The marks are on disk at once. The reports follow, so that the marker need not wait."""
        at = self.marks.store(edits, marker)
        if self._timer:
            self._timer.cancel()
        self._timer = threading.Timer(_PAUSE, self._publish_unattended)
        self._timer.start()
        return at

    def _publish_unattended(self) -> None:
        try:
            self.publish(wait=False)
        except (LessongraderError, OSError) as error:
            logging.getLogger(__name__).error("The reports were not updated: %s", error)

    def _roll_written_at(self) -> int:
        return (self.out / folder.ROLL).stat().st_mtime_ns


def handle_of(key: str) -> str:
    return hashlib.sha256(key.encode()).hexdigest()[:16]


def _member(standing: Standing) -> Member:
    key = standing.student.key
    return Member(handle_of(key), key, standing, standing.targets)
