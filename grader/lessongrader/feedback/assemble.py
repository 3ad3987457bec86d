"""Puts the verdicts, the mistakes and the student's own file together into the result."""

from collections import defaultdict

from lessongrader import versions
from lessongrader.course.bundle import Bundle
from lessongrader.course.catalog import Assignment
from lessongrader.course.starter import starter_prose
from lessongrader.evidence.model import Evidence
from lessongrader.feedback import answers, hidden, passages, problems
from lessongrader.feedback.places import place
from lessongrader.intake.submission import Passage, Submission
from lessongrader.judge.findings import Finding
from lessongrader.judge.plugin import Judge, Judging, Verdict
from lessongrader.result.model import (
    Answer,
    CheckResult,
    ExerciseResult,
    Mistake,
    Outcome,
    Output,
    Problem,
    Prose,
    Result,
    ShownCell,
    Status,
)
from lessongrader.run.limits import Limits


def max_score(judge: Judge) -> float:
    return sum(v.check.points for each in judge.exercises.values() for v in each.verdicts.values())


def assemble(
    student: str, assignment: Assignment, submission: Submission, judge: Judge, limits: Limits
) -> Result:
    evidence, judged = judge.context.evidence, list(judge.exercises.values())
    checks = [_check(submission, v) for each in judged for v in each.verdicts.values()]
    bugs = judge.bugs + [f"{c.id}: {c.message}" for c in checks if c.outcome is Outcome.ERROR]
    starts = {each.exercise: at for each in judged if (at := _start(submission, each))}
    given = starter_prose(assignment.exercises)
    exercises = [
        _exercise(each, checks, passages.for_exercise(submission, each.exercise, starts, given))
        for each in judged
    ]
    figures = [value for each in exercises for value in each.figures.values()]
    misquotes = answers.disagreements(submission, judge.context, judge.all_runs, figures, given)
    bundle = Bundle.installed(assignment.exercises[0].root)
    return Result(
        status=Status.GRADER_ERROR if bugs else Status.GRADED,
        student=student,
        assignment=assignment.name,
        title=assignment.title,
        score=None if bugs else round(sum(check.points for check in checks), 2),
        max_score=max_score(judge),
        pending_points=sum(each.answer.max_points for each in exercises),
        undecided_points=sum(
            c.max_points - c.points for c in checks if c.outcome is Outcome.UNDECIDED
        ),
        exercises=exercises,
        checks=checks,
        mistakes=[*_mistakes(submission, judged), *misquotes],
        errors=[
            *(Problem(kind="grader", message=bug) for bug in bugs),
            *problems.problems(submission, evidence, limits),
        ],
        notes=[*submission.notes, *problems.notes(evidence), *(bundle.notes if bundle else ())],
        attention=sorted({reason for each in judged for reason in each.sheet.attention}),
        file=submission.name,
        file_kind=submission.kind,
        cells=_cells(submission, evidence),
        versions=versions.libraries(),
        device="gpu" if evidence.gpu else "cpu",
        gpu=evidence.gpu,
    )


def _check(submission: Submission, verdict: Verdict) -> CheckResult:
    finding = verdict.stop and verdict.stop.finding
    hint = finding.kind.fix if finding else verdict.check.hint
    told = CheckResult(
        id=f"{verdict.exercise.name}/{verdict.name}",
        exercise=verdict.exercise.name,
        title=verdict.title,
        outcome=verdict.outcome,
        points=round(verdict.check.points * verdict.share, 2),
        max_points=verdict.check.points,
        message=verdict.message or "This holds.",
        why=verdict.check.why,
        hint=hint if verdict.outcome in (Outcome.FAILED, Outcome.PARTIAL) else "",
        measurements=verdict.tally.measurements,
        mistake=finding.id if finding else None,
        unverified=verdict.tally.unverified,
        **place(submission, verdict.stop.site if verdict.stop else verdict.tally.site),
    )
    return hidden.redacted(told, verdict.check.hint) if verdict.check.hidden else told


def _start(submission: Submission, judging: Judging) -> passages.Position | None:
    running = min((subject.site.running for subject in judging.sheet.subjects), default=None)
    if running is None or running >= len(submission.steps):
        return None
    return submission.steps[running].cell, submission.steps[running].first_line


def _exercise(
    judging: Judging, checks: list[CheckResult], passages: list[Passage]
) -> ExerciseResult:
    exercise = judging.exercise
    own = [check for check in checks if check.exercise == exercise.name]
    return ExerciseResult(
        name=exercise.name,
        title=exercise.title,
        score=round(sum(check.points for check in own), 2),
        max_score=sum(check.max_points for check in own),
        answer=Answer(
            question=exercise.question.text,
            max_points=exercise.question.points,
            rubric=exercise.settings.rubric,
            passages=[Prose(cell=p.cell, line=p.line, text=p.text, kind=p.kind) for p in passages],
        ),
        figures=judging.sheet.figures,
        charts=judging.sheet.charts,
    )


def _mistakes(submission: Submission, judged: list[Judging]) -> list[Mistake]:
    """Each kind once, and only from the models that the exercises were judged on."""
    found: dict[str, Finding] = {}
    for each in judged:
        found = each.sheet.charged | found
    charged = set(found)
    for sheet in (each.sheet for each in judged):
        made = [
            f for subject in sheet.subjects for f in subject.mistakes if f.id not in sheet.allows
        ]
        for finding in (*sheet.advice, *made):
            found.setdefault(finding.id, finding)
    return [
        Mistake(
            id=name,
            title=finding.kind.title,
            message=finding.message,
            fix=finding.kind.fix,
            charged=name in charged,
            **place(submission, finding.site),
        )
        for name, finding in found.items()
    ]


def _cells(submission: Submission, evidence: Evidence) -> list[ShownCell]:
    outputs: dict[int, list[Output]] = defaultdict(list)
    for index, step in enumerate(submission.steps):
        outputs[step.cell] += evidence.outputs.get(index, ())
    return [
        ShownCell(
            number=cell.number, kind=cell.kind, source=cell.source, outputs=outputs[cell.number]
        )
        for cell in submission.cells
    ]
