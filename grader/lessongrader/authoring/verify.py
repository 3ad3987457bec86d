"""Tests an exercise's checks: right answers keep their marks, and wrong ones lose them."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from lessongrader.authoring.calibrate import reference_job
from lessongrader.authoring.samples import Sample, samples
from lessongrader.course.catalog import Exercise
from lessongrader.intake.handin import HandIn
from lessongrader.pipeline import folder
from lessongrader.pipeline.grading import Grader, Progress
from lessongrader.pipeline.job import Job
from lessongrader.report.text import one_line
from lessongrader.report.wording import place
from lessongrader.result.attention import Attention
from lessongrader.result.model import Located, Outcome, Result
from lessongrader.run.scratch import scratch_folder

_MOST_ERRORS = 3
_PROVED = {Attention.WEIGHTS_FROM_ELSEWHERE, Attention.PREDICTIONS_DIFFER}
_POINTS_ROW = re.compile(r"^\| *(\d+(?:\.\d+)?) *\|[^|\n]*\| *$", re.MULTILINE)


@dataclass
class Verification:
    graded: int = 0
    faults: list[str] = field(default_factory=list)


def _named(result: Result, *outcomes: Outcome) -> dict[str, str]:
    return {c.id.partition("/")[2]: c.message for c in result.checks if c.outcome in outcomes}


def faults(sample: Sample, result: Result, advice_counts: bool = True) -> Iterator[str]:
    if result.score is None:
        yield f"is {result.status}: {result.errors[0].message}"
        return
    if sample.earns_nothing:
        yield from [f"earns {result.score:g} points"] * bool(result.score)
        return
    expected = sample.expected
    mistakes = {m.id: m.message for m in result.mistakes if m.charged or advice_counts}
    for verb, wanted, found in (
        ("fail", expected.fails, _named(result, Outcome.FAILED, Outcome.PARTIAL)),
        ("leave undecided", expected.undecided, _named(result, Outcome.UNDECIDED)),
        ("be told of", expected.mistakes, mistakes),
    ):
        yield from (f"should {verb} {name}" for name in sorted(wanted - set(found)))
        yield from (f"should not {verb} {n}: {found[n]}" for n in sorted(set(found) - wanted))
    told = [c.message for c in result.checks] + [m.message for m in result.mistakes]
    if expected.says and not any(expected.says in message for message in told):
        yield f"should be told {expected.says!r}"
    if set(result.attention) & _PROVED != expected.attention:
        yield f"should have the attention {sorted(expected.attention)}, not {result.attention}"
    if not expected.fails and not expected.undecided and result.score < result.max_score:
        yield f"gets {result.score:g} of {result.max_score:g}{_causes(result)}"


def _causes(result: Result) -> str:
    """The run's errors, as a failed check often only follows from one; then the lost points."""
    lost = [check for check in result.checks if check.points < check.max_points]
    lines: list[tuple[Located, str]] = [
        (error, f"{error.message} {error.hint}") for error in result.errors[:_MOST_ERRORS]
    ]
    lines += [(c, f"{c.id.partition('/')[2]} is {c.outcome}: {c.message}") for c in lost]
    return "".join(
        f"\n    {': '.join(filter(None, [place(at, result), one_line(text)[:400].strip()]))}"
        for at, text in lines
    )


def _points_differ(exercise: Exercise, result: Result) -> Iterator[str]:
    """If the task has a table of points, its rows must be the open checks' points."""
    stated = [float(points) for points in _POINTS_ROW.findall(exercise.task)]
    checks = [check.max_points for check in result.checks]
    shown = [check.max_points for check in result.checks if not check.hidden]
    if stated and sum(stated) not in (sum(checks), sum(shown)):
        yield f"task.md lists {sum(stated):g} points, but the checks give {sum(checks):g}"
    elif len(stated) == len(checks) and sorted(stated) != sorted(checks):
        yield "the points in task.md's rows are not those of the checks"


def verify(
    grader: Grader, exercises: Sequence[Exercise], seeds: int, progress: Progress
) -> dict[Exercise, Verification]:
    """With `seeds`, the reference also runs on that many seeds that calibration never saw."""
    report = {exercise: Verification() for exercise in exercises}
    untested: dict[Exercise, set[str]] = defaultdict(set)
    caught: dict[Exercise, set[str]] = defaultdict(set)
    with scratch_folder() as where:
        cases = {}
        jobs: list[Job] = []
        for exercise in exercises:
            assignment = grader.course.assignment(exercise.name)
            for sample in samples(exercise, where):
                jobs.append(
                    grader.job(HandIn.of(sample.path), assignment, where / "out" / str(len(jobs)))
                )
                cases[jobs[-1].out] = sample
            for seed in range(1, seeds + 1):
                jobs.append(reference_job(grader, exercise, where, seed))
                cases[jobs[-1].out] = Sample(
                    exercise, f"reference on seed {seed}", exercise.reference
                )
        for job, _, _ in grader.run(jobs, progress):
            sample, result = cases[job.out], folder.read_result(job.out)
            report[sample.exercise].graded += 1
            found = faults(sample, result, advice_counts=not job.options.seed)
            report[sample.exercise].faults += [f"{sample.name} {fault}" for fault in found]
            untested[sample.exercise] |= set(_named(result, *Outcome))
            if sample.name == "reference" and result.score is not None:
                report[sample.exercise].faults += _points_differ(sample.exercise, result)
            if not sample.earns_nothing:
                caught[sample.exercise] |= set(_named(result, Outcome.FAILED, Outcome.PARTIAL))
    for exercise, verified in report.items():
        # Most samples are edits of the reference, so its failure would be repeated for each.
        if broken := [fault for fault in verified.faults if fault.startswith("reference gets ")]:
            verified.faults = broken
            continue
        never = sorted(untested[exercise] - caught[exercise])
        verified.faults = [
            *sorted(verified.faults),
            *(f"no wrong submission makes {name} fail" for name in never),
        ]
    return report
