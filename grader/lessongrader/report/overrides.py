"""Shows a student the checks as their instructor decided them."""

from lessongrader.report.wording import counted
from lessongrader.result.model import CheckResult, Mark, Outcome, Result


def as_decided(result: Result) -> Result:
    """For display only: the stored checks keep their automatic verdicts."""
    if not result.marks:
        return result
    checks = tuple(_decided(check, result.marks.get(check.id)) for check in result.checks)
    exercises = tuple(
        each.model_copy(update={"score": sum(c.points for c in checks if c.exercise == each.name)})
        for each in result.exercises
    )
    return result.model_copy(update={"checks": checks, "exercises": exercises})


def _decided(check: CheckResult, mark: Mark | None) -> CheckResult:
    if mark is None:
        return check
    short = Outcome.PARTIAL if mark.points else Outcome.FAILED
    automatic = (
        "could not decide"
        if check.outcome is Outcome.UNDECIDED
        else f"gave {counted(check.points, 'point')}"
    )
    return check.model_copy(
        update={
            "outcome": Outcome.PASSED if mark.points >= check.max_points else short,
            "points": mark.points,
            "unverified": False,
            "message": f"Decided by your instructor: {mark.comment}\n"
            f"The automatic check {automatic}: {check.message}",
        }
    )
