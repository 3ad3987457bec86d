"""One hand-in, from file to report: intake, run, judge, result, report."""

import math
import socket
import time
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from lessongrader import atomic
from lessongrader.course.catalog import Assignment, Course
from lessongrader.course.datasets import OnDemand
from lessongrader.course.starter import starter_script
from lessongrader.errors import UngradableError
from lessongrader.evidence.collected import Incident
from lessongrader.intake.fingerprint import own_code, program_of
from lessongrader.intake.loading import Reading, readings
from lessongrader.intake.submission import Submission
from lessongrader.pipeline import folder, hidden_probes
from lessongrader.pipeline.cached_runs import CachedRuns
from lessongrader.pipeline.job import Job
from lessongrader.pipeline.messages import Done, Grade, Graded
from lessongrader.pipeline.remote_run import RemoteRunner
from lessongrader.pipeline.ungraded import ungraded
from lessongrader.result.attention import Attention
from lessongrader.result.model import Code, Result, Status
from lessongrader.result.row import Row
from lessongrader.run import replay
from lessongrader.run.cache import Cache
from lessongrader.run.runner import Runner, Work

if TYPE_CHECKING:
    from lessongrader.judge.plugin import Judge

_MOST_REPLAYS = 3


@dataclass(frozen=True)
class _Attempt:
    reading: Reading
    judged: "Judge"
    result: Result

    @property
    def worth(self) -> float:
        """Undecided points may go either way. A fault of the grader's must not be passed over."""
        score = self.result.score
        return math.inf if score is None else score + self.result.undecided_points / 2


def grade(request: Grade, parent: socket.socket | None, scratch: Path) -> Graded | Done:
    job = request.job
    course = Course(job.course)
    assignment = course.assignment(job.assignment or None)
    datasets = OnDemand(course.datasets)
    try:
        ways = readings(job.hand_in, assignment)
    except UngradableError as error:
        from lessongrader.pipeline.assessment import max_score

        most = max_score(assignment, datasets)
        result = ungraded(job.hand_in.id, assignment, Status.UNGRADABLE, str(error), most)
        return Graded(row=_publish(job, result))
    runs = _runs(request, parent, datasets, scratch)
    if job.purpose == "record":
        evidence = runs.evidence(_work(next(ways).submission, assignment, datasets))
        atomic.write(job.out / folder.EVIDENCE, evidence.model_dump_json())
        return Done()
    began = time.process_time()
    attempt = _best(_attempt(job, assignment, runs, reading) for reading in ways)
    seconds = {**runs.runner.seconds, "judge": time.process_time() - began}
    submission, starter = attempt.reading.submission, starter_script(assignment.exercises)
    digest, lines = own_code(submission, starter)
    if job.program:
        folder.write_program(job.program, program_of(submission, starter, digest))
    additions = {
        "code": Code(digest=digest, lines=lines),
        "seconds": {stage: round(value, 3) for stage, value in seconds.items()},
        "peak_memory_mb": runs.runner.peak_memory_mb,
        "from_cache": runs.all_cached,
    }
    bands = [each.bands for each in attempt.judged.exercises.values() if job.purpose == "calibrate"]
    return Graded(
        row=_publish(job, attempt.result.model_copy(update=additions)),
        samples={name: values for each in bands for name, values in each.samples.items()},
        limits={name: values for each in bands for name, values in each.limits.items()},
        curves={name: values for each in bands for name, values in each.curves.items()},
    )


def warm(datasets: OnDemand, names: tuple[str, ...]) -> None:
    from lessongrader.pipeline import assessment

    assessment.warm(datasets, names)


def _runs(
    request: Grade, parent: socket.socket | None, datasets: OnDemand, scratch: Path
) -> CachedRuns:
    job, remote = request.job, request.remote
    store = Cache(job.cache) if job.cache else None
    given = parent, datasets, scratch, job.hidden, job.options
    if remote:
        return CachedRuns(RemoteRunner(*given, exchange=remote), store, remote.platform)
    if job.options.portable:
        from lessongrader.run.portable import PortableRunner  # Jupyter is slow to import

        return CachedRuns(PortableRunner(*given), store)
    meanwhile = partial(warm, datasets, job.options.datasets)
    return CachedRuns(Runner(*given, request.gpu, meanwhile), store)


def _work(submission: Submission, assignment: Assignment, datasets: OnDemand) -> Work:
    provided = assignment.files(datasets.specs)
    probes = hidden_probes.parted(assignment, datasets)
    return Work.of(submission, provided | submission.side_files, *probes)


def _attempt(job: Job, assignment: Assignment, runs: CachedRuns, reading: Reading) -> _Attempt:
    """A run that one statement ended is made again without it, unless it has full marks."""
    submission, datasets, limits = reading.submission, runs.runner.datasets, job.options.limits
    work, best = _work(submission, assignment, datasets), None
    left_out: list[Incident] = []
    for _ in range(1 + _MOST_REPLAYS):
        evidence = runs.evidence(work)
        whole = evidence.model_copy(update={"incidents": (*left_out, *evidence.incidents)})
        from lessongrader.pipeline.assessment import assess

        judged, result = assess(job, assignment, submission, whole, datasets)
        # The statement may have done the work itself, before it ran away.
        if not best or result.score is None or result.score >= (best.result.score or 0):
            best = _Attempt(reading, judged, result)
        if best.worth >= result.max_score or not (runaways := replay.runaways(evidence, limits)):
            break
        work, left_out = replay.interrupted(work, runaways), [*left_out, *runaways]
    assert best
    return best


def _best(attempts: Iterator[_Attempt]) -> _Attempt:
    """The first that earns most. None is made after one with full marks."""
    best = next(attempts)
    tried = {best.reading.paths}
    while best.worth < best.result.max_score and (attempt := next(attempts, None)):
        tried.add(attempt.reading.paths)
        best = max(best, attempt, key=lambda each: each.worth)
    if not best.reading.leaves_out_a_version:
        return best
    how = "earns most" if len(tried) > 1 else "appears to be the one meant"
    note = f"Several versions were handed in. The grade is for the one that {how}."
    attention = sorted({*best.result.attention, Attention.SEVERAL_VERSIONS})
    flagged = {"attention": tuple(attention), "notes": (note, *best.result.notes)}
    return replace(best, result=best.result.model_copy(update=flagged))


def _publish(job: Job, result: Result) -> Row:
    folder.write_result(job.out, result)
    return Row.of(result)
