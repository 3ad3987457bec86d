"""What may be told of a hidden check: nothing that it computed."""

from lessongrader.result.model import CheckResult, Outcome

_MESSAGES = {
    Outcome.PASSED: "This hidden check passed.",
    Outcome.PARTIAL: "This hidden check was met in part. What it tried is not shown.",
    Outcome.FAILED: "This hidden check was not met. What it tried is not shown.",
    Outcome.BLOCKED: "This hidden check needs another check to pass first.",
    Outcome.UNDECIDED: "This hidden check could not be decided from the run.",
    Outcome.ERROR: "This hidden check has a bug. Its author can see it without `hidden=True`.",
}


def redacted(check: CheckResult, hint: str) -> CheckResult:
    """Built from a list of what is safe, so that a field which is added later stays hidden."""
    safe = {"id", "exercise", "title", "outcome", "points", "max_points", "why", "unverified"}
    return CheckResult(
        **check.model_dump(include=safe),
        message=_MESSAGES[check.outcome],
        hint=hint if check.outcome in (Outcome.FAILED, Outcome.PARTIAL) else "",
        hidden=True,
    )
