"""One hand-in, from file to report: intake, run, judge, result, report."""

import socket
import time
from pathlib import Path

from lessongrader import atomic
from lessongrader.course.catalog import Assignment, Course
from lessongrader.course.datasets import DataSets, load_all
from lessongrader.course.starter import starter_script
from lessongrader.errors import UngradableError
from lessongrader.evidence.model import Evidence
from lessongrader.feedback.assemble import assemble, max_score
from lessongrader.intake.fingerprint import own_code
from lessongrader.intake.loading import read_hand_in
from lessongrader.intake.submission import Submission
from lessongrader.judge.context import Context
from lessongrader.judge.session import judge
from lessongrader.pipeline import folder
from lessongrader.pipeline.job import Job
from lessongrader.pipeline.messages import Done, Grade, Graded
from lessongrader.pipeline.remote_run import RemoteRunner
from lessongrader.pipeline.ungraded import ungraded
from lessongrader.result.model import Code, Result, Status
from lessongrader.result.row import Row
from lessongrader.run import cache
from lessongrader.run.portable import PortableRunner
from lessongrader.run.runner import Runner, Work

_KILLED = "signal 9"


def grade(request: Grade, parent: socket.socket | None, scratch: Path) -> Graded | Done:
    job, remote = request.job, request.remote
    course = Course(job.course)
    assignment = course.assignment(job.assignment or None)
    datasets = load_all(course.datasets)
    try:
        submission = read_hand_in(job.hand_in)
    except UngradableError as error:
        most = max_score(judge(assignment, Context(Evidence(), datasets)))
        result = ungraded(job.hand_in.id, assignment, Status.UNGRADABLE, str(error), most)
        return Graded(row=_publish(job, result))
    kind = PortableRunner if job.options.portable else Runner
    given = parent, datasets, scratch, job.hidden, job.options
    runner = RemoteRunner(*given, exchange=remote) if remote else kind(*given, request.gpu)
    evidence, from_cache = _evidence(
        job, _work(submission, assignment, datasets), runner, remote.platform if remote else ""
    )
    if job.purpose == "record":
        atomic.write(job.out / folder.EVIDENCE, evidence.model_dump_json())
        return Done()
    began, calibrating = time.process_time(), job.purpose == "calibrate"
    judged = judge(assignment, Context(evidence, datasets), calibrating)
    result = assemble(job.hand_in.id, assignment, submission, judged, job.options.limits)
    digest, lines = own_code(submission, starter_script(assignment.exercises))
    result = result.model_copy(update={"code": Code(digest=digest, lines=lines)})
    costs = {
        "seconds": {
            k: round(v, 3)
            for k, v in {**runner.seconds, "judge": time.process_time() - began}.items()
        },
        "peak_memory_mb": runner.peak_memory_mb,
        "from_cache": from_cache,
    }
    bands = [each.bands for each in judged.exercises.values() if calibrating]
    return Graded(
        row=_publish(job, result.model_copy(update=costs)),
        samples={name: values for each in bands for name, values in each.samples.items()},
        curves={name: values for each in bands for name, values in each.curves.items()},
    )


def _publish(job: Job, result: Result) -> Row:
    folder.write_result(job.out, result)
    return Row.of(result)


def _work(submission: Submission, assignment: Assignment, datasets: DataSets) -> Work:
    provided = assignment.files({name: data.spec for name, data in datasets.items()})
    return Work(submission, provided | submission.side_files, assignment.probes)


def _evidence(job: Job, work: Work, runner: Runner, ran_on: str) -> tuple[Evidence, bool]:
    store = cache.Cache(job.cache) if job.cache else None
    key = cache.key(work, job.options, runner.datasets, ran_on) if store else ""
    if store and (evidence := store.get(key)):
        return evidence, True
    evidence = runner.run(work)
    # A kill that the watchdog did not order may have come from the machine, not from the code.
    if any(incident.detail == _KILLED for incident in evidence.incidents):
        # Against the wall clock there is no time for a second try.
        return evidence if job.options.limits.wall_clock else runner.run(work), False
    if store:
        store.put(key, evidence)
    return evidence, False
