"""What a student should attend to: the root of the most lost points first, and then advice."""

from collections import defaultdict
from dataclasses import dataclass

from lessongrader.result.model import CheckResult, FirstFix, Mistake, Outcome, Problem, Result

PROBLEM_TITLES = {
    "exception": "Your code raised an error",
    "limit": "The run hit a limit",
    "crash": "The run crashed",
    "file": "There is a problem with the file",
    "evidence": "Part of the run's record could not be read",
    "grader": "The grader failed, through no fault of yours",
}
_LOST = (Outcome.FAILED, Outcome.PARTIAL, Outcome.BLOCKED)


@dataclass(frozen=True)
class Fix:
    title: str
    cause: CheckResult | Problem
    checks: tuple[CheckResult, ...] = ()  # those whose points depend on it

    @property
    def points(self) -> float:
        return round(sum(check.max_points - check.points for check in self.checks), 2)

    @property
    def is_undecided(self) -> bool:
        """Whether the points await the instructor, as the grader could not run the code."""
        return bool(self.checks) and all(c.outcome is Outcome.UNDECIDED for c in self.checks)


def first_fix(result: Result) -> Fix | None:
    """Worked out from the checks, so that it also holds for some of them, or after overrides."""
    if result.score is None:
        return next((Fix(PROBLEM_TITLES[each.kind], each) for each in result.errors), None)
    # A hidden check comes first only if no open one does, since it cannot say what is wrong.
    return max(
        _fixes(result),
        key=lambda fix: (not all(check.hidden for check in fix.checks), fix.points),
        default=None,
    )


def with_first_fix(result: Result) -> Result:
    if not (fix := first_fix(result)):
        return result.model_copy(update={"first_fix": None})
    cause = fix.cause
    published = FirstFix(
        title=fix.title,
        message=cause.message,
        fix=cause.hint,
        file=cause.file or (result.file if cause.cell else ""),
        cell=cause.cell,
        line=cause.line,
        points=result.max_score if result.score is None else fix.points,
    )
    return result.model_copy(update={"first_fix": published})


def advice(result: Result) -> list[Mistake]:
    """The mistakes that no check reports."""
    reported = {check.mistake for check in result.checks}
    return [each for each in result.mistakes if not (each.charged and each.id in reported)]


def _fixes(result: Result) -> list[Fix]:
    short = {
        check.id: check
        for check in result.checks
        if check.outcome in _LOST
        or (check.outcome is Outcome.UNDECIDED and check.error is not None)
    }
    groups: dict[int | str, list[CheckResult]] = defaultdict(list)
    for check in short.values():
        root = short.get(check.follows or "", check)
        groups[root.mistake or root.id if check.error is None else check.error].append(check)
    titles = {mistake.id: mistake.title for mistake in result.mistakes}
    fixes = []
    for key, checks in groups.items():
        if isinstance(key, int):
            fix = Fix(PROBLEM_TITLES[result.errors[key].kind], result.errors[key], tuple(checks))
            title = "The grader could not run part of your work" if fix.is_undecided else fix.title
            fixes.append(Fix(title, fix.cause, fix.checks))
        elif roots := [check for check in checks if check.outcome is not Outcome.BLOCKED]:
            root = next((check for check in roots if check.follows not in short), roots[0])
            title = titles.get(root.mistake or "", f"Still to do: {root.title}")
            fixes.append(Fix(title, root, tuple(checks)))
    return fixes
