"""Puts the verdicts, the mistakes and the student's own file together into the result."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

from lessongrader import versions
from lessongrader.advice import answers, hidden, passages, problems, tracing
from lessongrader.advice.failures import Failures
from lessongrader.advice.places import Place, in_words, module_source, place
from lessongrader.advice.tracing import Root
from lessongrader.course.bundle import Bundle
from lessongrader.course.catalog import Assignment
from lessongrader.course.starter import starter_prose
from lessongrader.evidence.collected import Evidence
from lessongrader.intake.submission import Submission
from lessongrader.judge.findings import Finding
from lessongrader.judge.plugin import Judge, Judging, Verdict
from lessongrader.report.priority import with_first_fix
from lessongrader.result.attention import Attention
from lessongrader.result.model import (
    Answer,
    CheckResult,
    ExerciseResult,
    Located,
    Mistake,
    Outcome,
    Output,
    Problem,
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
    failures, framework = Failures(submission, evidence, limits), judge.context.framework
    verdicts = [verdict for each in judged for verdict in each.verdicts.values()]
    traced = list(zip(verdicts, tracing.roots(judged, failures, evidence), strict=True))
    roots = [root for _, root in traced if root]
    errors = failures.problems(
        r.failure.problem for r in roots if r.failure and not r.verdict.check.hidden
    )
    broken = (
        _check(submission, v, None, [], framework) for v in verdicts if v.outcome is Outcome.ERROR
    )
    bugs = judge.bugs + [f"{check.id}: {check.message}" for check in broken]
    errors = [*(Problem(kind="grader", message=bug) for bug in bugs), *errors]
    checks = [_check(submission, verdict, root, errors, framework) for verdict, root in traced]
    starts = {each.exercise: at for each in judged if (at := _start(submission, each))}
    given = starter_prose(assignment.exercises)
    written = passages.find_answers(submission, assignment.exercises, starts, evidence.outputs)
    exercises = [_exercise(each, checks, written[each.exercise]) for each in judged]
    figures = [value for each in exercises for value in each.figures.values()]
    misquotes = answers.disagreements(submission, judge.context, judge.all_runs, figures, given)
    bundle = Bundle.installed(assignment.exercises[0].root)
    mistakes = [*_mistakes(submission, judged, roots, framework), *misquotes]
    result = Result(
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
        mistakes=mistakes,
        errors=errors,
        notes=[*submission.notes, *problems.notes(evidence), *(bundle.notes if bundle else ())],
        attention=sorted(
            {*_attention(roots), *(r for each in judged for r in each.sheet.attention)}
        ),
        file=submission.name,
        file_kind=submission.kind,
        cells=[*_cells(submission, evidence), *_modules(submission, [*checks, *mistakes, *errors])],
        versions=versions.libraries(),
        device="gpu" if evidence.gpu else "cpu",
        gpu=evidence.gpu,
    )
    return with_first_fix(result)


def _attention(roots: Iterable[Root]) -> Iterator[Attention]:
    for root in roots:
        if root.environment:
            yield Attention.ENVIRONMENT
        elif root.failure or root.raised:
            yield Attention.ERROR_COST_POINTS


def _id(verdict: Verdict) -> str:
    return f"{verdict.exercise.name}/{verdict.name}"


def _check(
    submission: Submission,
    verdict: Verdict,
    root: Root | None,
    errors: list[Problem],
    framework: str,
) -> CheckResult:
    finding = verdict.stop and verdict.stop.finding
    hint = finding.fix(framework) if finding else verdict.check.hint
    check = CheckResult(
        id=_id(verdict),
        exercise=verdict.exercise.name,
        title=verdict.title,
        outcome=verdict.outcome,
        points=round(verdict.check.points * verdict.share, 2),
        max_points=verdict.check.points,
        message=_each_sentence_once(verdict.message) or "This holds.",
        why=verdict.check.why,
        hint=hint if verdict.outcome in (Outcome.FAILED, Outcome.PARTIAL) else "",
        measurements=verdict.tally.measurements,
        mistake=finding.id if finding else None,
        unverified=verdict.tally.unverified,
        **place(submission, verdict.stop.site if verdict.stop else verdict.tally.site),
    )
    problem = root.failure.problem if root and root.failure else None
    if root and problem and root.environment:
        at = Place(file=problem.file, cell=problem.cell, line=problem.line)
        where = f" ({in_words(submission, at)})" if problem.cell else ""
        message = f"This depends on code that the grader could not run{where}: {root.environment}."
        undecided = {"outcome": Outcome.UNDECIDED, "message": message, "measurements": ()}
        check = check.model_copy(update={**undecided, "hint": "", "mistake": None, **at})
    if verdict.check.hidden:
        check = hidden.redacted(check, verdict.check.hint)
    links = {
        "follows": _id(root.verdict) if root and root.verdict is not verdict else None,
        "error": errors.index(problem) if problem and problem in errors else None,
    }
    return check.model_copy(update=links)


def _each_sentence_once(message: str) -> str:
    """The parts of a check often fall short for the same reason."""
    return " ".join(dict.fromkeys(re.split(r"(?<=\.) (?=[A-Z])", message)))


def _start(submission: Submission, judging: Judging) -> tuple[int, int] | None:
    running = min((subject.site.running for subject in judging.sheet.subjects), default=None)
    if running is None or running >= len(submission.steps):
        return None
    return submission.steps[running].cell, submission.steps[running].first_line


def _exercise(judging: Judging, checks: list[CheckResult], answer: Answer) -> ExerciseResult:
    exercise = judging.exercise
    own = [check for check in checks if check.exercise == exercise.name]
    return ExerciseResult(
        name=exercise.name,
        title=exercise.title,
        score=round(sum(check.points for check in own), 2),
        max_score=sum(check.max_points for check in own),
        answer=answer,
        figures=judging.sheet.figures,
        charts=judging.sheet.charts,
    )


def _mistakes(
    submission: Submission, judged: list[Judging], roots: list[Root], framework: str
) -> list[Mistake]:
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
    unproven = {root.stop.finding.id for root in roots if root.environment and root.stop.finding}
    return [
        Mistake(
            id=name,
            title=finding.kind.title,
            message=finding.message,
            fix=finding.fix(framework),
            charged=name in charged,
            **place(submission, finding.site),
        )
        for name, finding in found.items()
        if name not in unproven
    ]


def _cells(submission: Submission, evidence: Evidence) -> list[ShownCell]:
    outputs: dict[int, list[Output]] = defaultdict(list)
    for index, step in enumerate(submission.steps):
        outputs[step.cell] += evidence.outputs.get(index, ())
    return [
        ShownCell(
            number=cell.number_in_file or cell.number,
            kind=cell.kind,
            source=cell.source,
            outputs=outputs[cell.number],
            file=cell.file,
            saved_order=cell.saved_order,
            images=cell.images,
        )
        for cell in submission.cells
    ]


def _modules(submission: Submission, places: Iterable[Located]) -> list[ShownCell]:
    """The helper modules that feedback points into."""
    names = {each.file for each in places} - {cell.file for cell in submission.cells}
    return [
        ShownCell(number=1, kind="code", source=module_source(submission, name), file=name)
        for name in sorted(names & submission.side_files.keys())
    ]
