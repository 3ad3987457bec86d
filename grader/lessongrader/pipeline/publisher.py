"""Brings the reports, the class page and the grades in line with the results and the marks."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import NamedTuple

from pydantic import ValidationError
from xxhash import xxh3_64_hexdigest

from lessongrader.errors import UsageError
from lessongrader.pipeline import folder, lateness, unfinished
from lessongrader.pipeline.decisions import Deadline, Personal, read_decisions
from lessongrader.pipeline.marks import read_marks
from lessongrader.pipeline.roll import Student, read_roll
from lessongrader.result import marking
from lessongrader.result.attention import Attention
from lessongrader.result.causes import Cause, with_attention
from lessongrader.result.model import Code, Mark, Result
from lessongrader.result.row import Row

_LINES_TO_TELL = 10  # two students may well write a shorter answer alike
_TWINS_NAMED = 3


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
        standings = [
            self._standing(each, _Given(marks.of(each), decisions.of(each.key), decisions.deadline))
            for each in sorted(read_roll(self._out).students, key=lambda each: each.id)
        ]
        standings = _with_class_causes(standings, unfinished.read(self._out).students)
        folder.write_class(self._out, [each.row for each in standings])
        return standings

    def _standing(self, student: Student, given: _Given) -> Standing:
        own = folder.of_student(self._out, student.id)
        if (known := self._known.get(student)) and known[:2] == (_written_at(own), given):
            return known[2]
        stored = read_result(self._out, student)
        work = xxh3_64_hexdigest("\0".join(cell.source for cell in stored.cells).encode())
        late = lateness.assess(student, given.personal, work, given.deadline, stored.max_total)
        adjustments = tuple(filter(None, (late.penalty, given.personal.adjustment)))
        targets = marking.targets(stored)
        result = with_attention(marking.marked(with_attention(stored), given.marks, targets))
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


def _with_class_causes(standings: Sequence[Standing], pending: Collection[str]) -> list[Standing]:
    """Adds what only the site or the classmates tell, which no student's result may hold."""
    alike = defaultdict(list)
    for each in standings:
        if each.code.lines >= _LINES_TO_TELL:
            alike[each.code].append(each.student.id)
    return [
        each._replace(row=_class_row(each, alike.get(each.code, []), each.student.key in pending))
        for each in standings
    ]


def _class_row(standing: Standing, alike: list[str], pending: bool) -> Row:
    student, row = standing.student, standing.row
    twins = [other for other in alike[: _TWINS_NAMED + 1] if other != student.id][:_TWINS_NAMED]
    causes = {
        Cause(Attention.UNFINISHED): pending,
        Cause(Attention.SIMILAR_CODE, detail=f"like {', '.join(twins)}"): bool(twins),
    }
    return row.model_copy(
        update={
            "causes": (*row.causes, *filter(causes.get, causes)),
            "total": None if pending else row.total,
        }
    )
