"""From evidence to a result. Its imports are slow, so a run is asked for before they are made."""

from contextlib import suppress
from importlib import import_module

from lessongrader.advice import assemble
from lessongrader.course.catalog import Assignment
from lessongrader.course.datasets import OnDemand
from lessongrader.errors import LessongraderError
from lessongrader.evidence import reader
from lessongrader.evidence.collected import Evidence
from lessongrader.intake.submission import Submission
from lessongrader.judge import session
from lessongrader.judge.context import Context
from lessongrader.judge.plugin import Judge
from lessongrader.pipeline.job import Job
from lessongrader.report import student
from lessongrader.result.model import Result


def assess(
    job: Job, assignment: Assignment, submission: Submission, evidence: Evidence, datasets: OnDemand
) -> tuple[Judge, Result]:
    judged = session.judge(assignment, Context(evidence, datasets), job.purpose == "calibrate")
    limits = job.options.limits
    return judged, assemble.assemble(job.hand_in.id, assignment, submission, judged, limits)


def max_score(assignment: Assignment, datasets: OnDemand) -> float:
    return assemble.max_score(session.judge(assignment, Context(Evidence(), datasets)))


def warm(datasets: OnDemand, names: tuple[str, ...]) -> None:
    """Loads all that a worker needs beyond intake. A second call costs nothing."""
    import_module("lessongrader.run.driver")
    import_module("numpy.ma")  # the first median would
    reader.adapter()
    student.warm()
    session.warm()
    with suppress(LessongraderError):  # it is met again where it can be reported
        for name in names:
            _ = datasets[name].fresh  # no run is forked from this process
