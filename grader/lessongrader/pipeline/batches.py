"""Grading a class into its folder."""

from collections.abc import Callable
from pathlib import Path

from lessongrader.course.catalog import Assignment
from lessongrader.intake import roster
from lessongrader.intake.handin import HandIn
from lessongrader.pipeline import (
    enrolment,
    folder,
    notices,
    unfinished,
)
from lessongrader.pipeline.grading import Grader, Location, Options, Progress
from lessongrader.pipeline.job import Job
from lessongrader.pipeline.marks import upgrade_marks
from lessongrader.pipeline.publisher import Publisher
from lessongrader.pipeline.roll import Roll
from lessongrader.result.row import Row


def batch(
    path: Location,
    assignment: str,
    out: Location,
    options: Options | None = None,
    progress: Progress | None = None,
    *,
    replace: bool = False,
    notify: Callable[[str], None] | None = None,
) -> list[Row]:
    """Grades hand-ins into the class in `out`, and returns a row for each of its students.

    Writes `grades.csv`, `index.html` and `students/<id>/`. Students whom `path` does not name stay
    as they were, unless `replace` is true. `notify` is told how the class has changed.
    """
    path, out = Path(path), Path(out)
    grader = Grader(options or Options(), path, out)
    asked = grader.course.assignment(assignment)
    without = folder.written(out, folder.OF_CLASS)
    hand_ins = roster.find(path, without, one_file=(out / folder.ROLL).is_file())
    roll = Roll.of(asked)
    enrolment.earlier_students(out, roll, replace)  # a refusal leaves no lock file behind
    with folder.locked(out):
        earlier = enrolment.earlier_students(out, roll, replace)
        placed = enrolment.places(hand_ins, earlier)
        named = {student.key: student.id for student, _ in placed}
        jobs = [
            _class_job(grader, each.model_copy(update={"id": id}), asked, out)
            for each, id in zip(hand_ins, named.values(), strict=True)
        ]
        upgrade_marks(out)
        unfinished.begin(out, named, path.absolute())
        for _ in grader.run(jobs, progress):
            pass
        regraded = {before for _, before in placed if before}
        kept = [] if replace else [each for each in earlier if each not in regraded]
        students = (*kept, *(student for student, _ in placed))
        enrolment.record(out, roll.model_copy(update={"students": students}), placed, earlier)
        done = [*named, *(each.key for each in regraded)]
        unfinished.end(out, unfinished.read(out).students if replace else done)
        standings = Publisher(out).publish()
        if notify:
            added = {student.id for student, before in placed if earlier and not before}
            for line in notices.after_batch(out, standings, added, {each.id for each in kept}):
                notify(line)
        return [each.row for each in standings]


def _class_job(grader: Grader, hand_in: HandIn, assignment: Assignment, out: Path) -> Job:
    job = grader.job(hand_in, assignment, folder.of_student(out, hand_in.id))
    return job.model_copy(update={"program": folder.program_of(out.resolve(), hand_in.id)})
