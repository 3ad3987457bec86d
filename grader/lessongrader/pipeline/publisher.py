"""Brings the reports, the class page and the grades in line with the results and the marks."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from pydantic import ValidationError
from xxhash import xxh3_64_hexdigest

from lessongrader.errors import UsageError
from lessongrader.pipeline import copies, folder, lateness, unfinished
from lessongrader.pipeline.decisions import Deadline, Personal, read_decisions
from lessongrader.pipeline.marks import read_marks
from lessongrader.pipeline.roll import Student, read_roll
from lessongrader.result import marking
from lessongrader.result.attention import Attention
from lessongrader.result.model import Code, Mark, Result
from lessongrader.result.reasons import Cause, with_attention
from lessongrader.result.row import Row


class Standing(NamedTuple):
    """What is kept in memory of a student."""

    student: Student
    row: Row
    targets: dict[str, marking.Target]
    code: Code
    work: str  # a digest of the file that was graded


class _Given(NamedTuple):
    """What the instructor has said that bears on one student."""

    marks: dict[str, Mark]
    personal: Personal
    deadline: Deadline | None


class Publisher:
    """Remembers what it has published, so that a second call reads only what has changed."""

    def __init__(self, out: Path) -> None:
        self._out = out
        self._known: dict[Student, tuple[int, _Given, Standing]] = {}

    def publish(self) -> list[Standing]:
        """The caller holds the folder's lock."""
        marks, decisions = read_marks(self._out), read_decisions(self._out)
        students = {each.id: each for each in read_roll(self._out).students}
        given = {
            id: _Given(marks.of(each), decisions.of(each.key), decisions.deadline)
            for id, each in students.items()
        }
        alone = {id: self._standing(students[id], given[id]) for id in sorted(students)}
        similar = copies.similar_code(
            self._out,
            {id: each.code.digest for id, each in alone.items()},
            lambda id: read_result(self._out, students[id]),
        )
        pending = unfinished.read(self._out).students
        standings = [
            _with_class_causes(each, similar.get(id), each.student.key in pending, given[id])
            for id, each in alone.items()
        ]
        folder.write_class(self._out, [each.row for each in standings])
        return standings

    def _standing(self, student: Student, given: _Given) -> Standing:
        own = folder.of_student(self._out, student.id)
        if (known := self._known.get(student)) and known[:2] == (_written_at(own), given):
            return known[2]
        stored = read_result(self._out, student)
        targets, cells = marking.targets(stored), marking.program_cells(stored)
        work = xxh3_64_hexdigest("\0".join(cell.source for cell in cells).encode())
        late = lateness.assess(student, given.personal, work, given.deadline, stored.max_total)
        adjustments = tuple(filter(None, (late.penalty, given.personal.adjustment)))
        result = with_attention(marking.marked(stored, given.marks, targets))
        result = result.model_copy(update={"adjustments": adjustments})
        if result != stored or not (own / folder.REPORT).exists():
            folder.write_result(own, result)
        row = Row.of(result)
        row = row.model_copy(update={"name": student.name, "causes": (*row.causes, *late.causes)})
        standing = Standing(student, row, targets, result.code, work)
        self._known[student] = _written_at(own), given, standing
        return standing


def read_result(out: Path, student: Student) -> Result:
    own = folder.of_student(out, student.id)
    try:
        return folder.read_result(own)
    except (FileNotFoundError, ValidationError) as error:
        raise UsageError(
            f"{own / folder.RESULT} is missing or damaged. Run `batch` again; the marks are kept."
        ) from error


def _written_at(own: Path) -> int:
    path = own / folder.RESULT
    return path.stat().st_mtime_ns if path.exists() else 0


def _with_class_causes(
    standing: Standing, similar: Cause | None, is_pending: bool, given: _Given
) -> Standing:
    """Adds what only the classmates or the folder tell, which no student's result may hold."""
    row, settled = standing.row, given.personal.settled
    if not (similar or is_pending or settled):
        return standing
    causes = [
        *row.causes,
        *filter(None, (similar, Cause(Attention.UNFINISHED) if is_pending else None)),
    ]
    done = [each for each in causes if settlement(each, standing.work, given.marks) in settled]
    changes = {
        "causes": tuple(each for each in causes if each not in done),
        "settled": tuple(done),
        "total": None if is_pending else row.total,
    }
    return standing._replace(row=row.model_copy(update=changes))


def settlement(cause: Cause, work: str, marks: Mapping[str, Mark]) -> str:
    """A digest. A cause stays settled while it, the work and the overrides are the same."""
    overrides = sorted((id, mark.points) for id, mark in marks.items() if marking.is_check(id))
    facts = cause.reason, cause.page or cause.detail or cause.shared, work, overrides
    return xxh3_64_hexdigest(json.dumps(facts).encode())
