"""Trains an assignment's references, as grading would, for the instructor's answer key."""

import time
from pathlib import Path

from lessongrader import atomic
from lessongrader.course.catalog import Assignment
from lessongrader.course.model_answer import model_answer
from lessongrader.errors import UsageError
from lessongrader.intake.handin import HandIn
from lessongrader.pipeline import folder, ownership
from lessongrader.pipeline.grading import Grader, Progress
from lessongrader.report.answer_key import Solution, render
from lessongrader.run.scratch import scratch_folder


def write_answer_key(
    grader: Grader, assignment: Assignment, out: Path, progress: Progress
) -> tuple[Path, list[Solution]]:
    for exercise in assignment.exercises:
        if not exercise.reference.is_file():
            raise UsageError(f"{exercise.name} has no reference: add {exercise.reference}.")
    page = out / f"{assignment.name}.html"
    ownership.require_ours([page])
    began = time.monotonic()
    with folder.locked(out), scratch_folder() as where:
        jobs = {
            each: grader.job(
                HandIn.of(each.side_files or each.reference),
                grader.course.assignment(each.name),
                where / each.name,
            )
            for each in assignment.exercises
        }
        list(grader.run(list(jobs.values()), progress))
        solutions = [
            Solution(folder.read_result(job.out), model_answer(each), each.settings.claims)
            for each, job in jobs.items()
        ]
        atomic.write(page, render(assignment.title, solutions, time.monotonic() - began))
    return page, solutions
