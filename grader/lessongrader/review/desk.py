"""The class as a review sees it, kept in step with the output folder."""

import hashlib
import logging
import threading
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from lessongrader.errors import LessongraderError
from lessongrader.pipeline import folder
from lessongrader.pipeline.marks import Marks, store_mark
from lessongrader.pipeline.publisher import Publisher, Standing, read_result
from lessongrader.pipeline.roll import Student, read_roll
from lessongrader.result import marking
from lessongrader.result.model import Mark, Result

_PAUSE = 1.0  # seconds without a new mark, after which the reports are brought up to date


class Seat(NamedTuple):
    """A student, under a handle that gives no name away."""

    handle: str
    standing: Standing

    @property
    def student(self) -> Student:
        return self.standing.student

    def state(self, marks: Marks, target: str) -> marking.State:
        return marking.state(self.standing.targets, marks.of(self.student), target)


class Desk:
    def __init__(self, out: Path, hide_names: bool = False) -> None:
        self.out, self.hide_names = out, hide_names
        self.roll = read_roll(out)
        self._publisher = Publisher(out)
        self._seats: dict[str, Seat] = {}
        self._graded_at = 0
        self._timer: threading.Timer | None = None
        self.publish()

    def publish(self) -> None:
        """Waits for a regrade that is running."""
        with folder.locked(self.out):
            standings = self._publisher.publish()
            self.roll = read_roll(self.out)
            self._seats = {seat.handle: seat for seat in map(_seat, standings)}
            self._graded_at = self._roll_written_at()

    def follow_regrade(self) -> None:
        if self._roll_written_at() != self._graded_at:
            self.publish()

    def close(self) -> None:
        if self._timer:
            self._timer.cancel()
            self.publish()

    def seat(self, handle: str) -> Seat | None:
        return self._seats.get(handle)

    def seats(self, target: str | None = None) -> list[Seat]:
        """Those who can be given this mark. The alphabet would give hidden names away."""
        seats = [s for s in self._seats.values() if target is None or target in s.standing.targets]
        return sorted(seats, key=lambda seat: seat.handle) if self.hide_names else seats

    def label(self, seat: Seat) -> str:
        if self.hide_names:
            return f"Student {seat.handle[:6]}"
        student = seat.student
        return student.id if student.name in student.id else f"{student.name} ({student.id})"

    def result(self, seat: Seat, marks: Marks) -> Result:
        return marking.marked(read_result(self.out, seat.student), marks.of(seat.student))

    def store(self, seat: Seat, target: str, mark: Mark | None) -> None:
        """The mark is on disk at once. The reports follow, so that the marker need not wait."""
        store_mark(self.out, seat.student, target, mark)
        if self._timer:
            self._timer.cancel()
        self._timer = threading.Timer(_PAUSE, self._publish_unattended)
        self._timer.start()

    def _publish_unattended(self) -> None:
        try:
            self.publish()
        except (LessongraderError, OSError) as error:
            logging.getLogger(__name__).error("The reports were not updated: %s", error)

    def _roll_written_at(self) -> int:
        return (self.out / folder.ROLL).stat().st_mtime_ns


def comments_used(marks: Marks, target: str) -> list[tuple[str, float]]:
    """Each comment given on a target with the points that mostly went with it, oldest first.

    Not commonest first: the key that reuses a comment must not change under the marker's fingers.
    """
    given = (own[target] for own in marks.students.values() if target in own)
    points: dict[str, Counter[float]] = {}
    for mark in sorted(given, key=lambda mark: mark.given):
        if mark.comment:
            points.setdefault(mark.comment, Counter())[mark.points] += 1
    return [(comment, counts.most_common(1)[0][0]) for comment, counts in points.items()]


def _seat(standing: Standing) -> Seat:
    return Seat(hashlib.sha256(standing.student.key.encode()).hexdigest()[:16], standing)
