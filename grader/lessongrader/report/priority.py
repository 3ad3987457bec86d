"""What a student should attend to: one thing first, and the advice that no check gives."""

from dataclasses import dataclass

from lessongrader.result.model import CheckResult, Mistake, Outcome, Problem, Result

PROBLEM_TITLES = {
    "exception": "Your code raised an error",
    "limit": "The run hit a limit",
    "crash": "The run crashed",
    "file": "There is a problem with the file",
    "evidence": "Part of the run's record could not be read",
    "grader": "The grader failed, through no fault of yours",
}


@dataclass(frozen=True)
class Fix:
    title: str
    cause: CheckResult | Problem


def first_fix(result: Result) -> Fix | None:
    """What stopped the work from being judged, or else the check that cost most."""
    lost = [c for c in result.checks if c.outcome in (Outcome.FAILED, Outcome.PARTIAL)]
    # Errors are in the order of the run, and the later ones often follow from the first.
    for problem in sorted(result.errors, key=lambda error: error.kind == "exception"):
        if result.score is None or any(_may_explain(problem, check) for check in lost):
            return Fix(PROBLEM_TITLES[problem.kind], problem)
    if result.score is None or not lost:
        return None
    costliest = max(lost, key=lambda check: check.max_points - check.points)
    titles = (mistake.title for mistake in result.mistakes if mistake.id == costliest.mistake)
    return Fix(next(titles, f"Still to do: {costliest.title}"), costliest)


def advice(result: Result) -> list[Mistake]:
    """The mistakes that no check tells."""
    told = {check.mistake for check in result.checks}
    return [mistake for mistake in result.mistakes if not (mistake.charged and mistake.id in told)]


def _may_explain(problem: Problem, check: CheckResult) -> bool:
    """An abandoned attempt may raise harmlessly, so blame a problem only where work is missing."""
    if problem.kind not in ("exception", "limit", "crash") or check.mistake is not None:
        return False
    if check.cell is None:
        return True
    return check.cell >= (problem.cell or 0) and all(m.ok for m in check.measurements)
