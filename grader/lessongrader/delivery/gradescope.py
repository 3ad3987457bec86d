"""Grades in Gradescope's container, and writes its `results.json`."""

import json
import tempfile
import time
from datetime import datetime
from pathlib import Path
from typing import Any

from lessongrader import atomic
from lessongrader.course.bundle import Bundle
from lessongrader.delivery import lines, unattended
from lessongrader.report import priority
from lessongrader.report.wording import counted
from lessongrader.result.model import CheckResult, Outcome, Result, Status

RUNTIME = "runtime"  # the one folder under the root that the student's user may enter
GRADER_MB = 1500  # the two warm parents and the judge, beside a submission's own limit


def cell_seconds(bundle: Bundle) -> float:
    """A file gets twice this, which leaves a third of the time-out to start, verify and judge."""
    return min(bundle.time_limit, bundle.gradescope_seconds / 3)


def run(root: Path) -> Result:
    began, bundle = time.monotonic(), unattended.installed_bundle()
    budgeted = bundle.model_copy(update={"time_limit": cell_seconds(bundle)})
    # The submission's metadata lies here too, and holds the results of earlier attempts.
    private = [path for path in root.iterdir() if path.name != RUNTIME]
    about = root / "submission_metadata.json"  # absent where an instructor runs the image by hand
    metadata = json.loads(about.read_bytes()) if about.exists() else {}
    file = root / "results" / "results.json"
    stopped = unscored(Status.GRADER_ERROR, ["The grader did not finish."], metadata)
    atomic.write(file, json.dumps(stopped))
    with tempfile.TemporaryDirectory() as out:
        result = unattended.graded(budgeted, root / "submission", Path(out), private, True)
    results = render(result, bundle, metadata) | {"execution_time": round(time.monotonic() - began)}
    atomic.write(file, json.dumps(results, indent=1))
    return result


def render(result: Result, bundle: Bundle, metadata: dict[str, Any]) -> dict[str, Any]:
    if result.score is None:
        causes = (lines.finding(problem, result) for problem in result.errors)
        return unscored(result.status, [f"{lines.headline(result)}.", *causes], metadata)
    tests = [_test(check, at, result, bundle) for at, check in enumerate(result.checks, 1)]
    return _results(result.status, _overview(result), result.score, tests)


def unscored(status: Status, causes: list[str], metadata: dict[str, Any]) -> dict[str, Any]:
    """Gradescope needs a score, and counts the latest. So the one that was earned before stands."""
    graded = {
        datetime.fromisoformat(each["submission_time"]): each["results"]
        for each in metadata.get("previous_submissions", ())
        if (each.get("results") or {}).get("extra_data") == {"status": Status.GRADED.value}
    }
    if not graded:
        told = "The 0 that is shown is not a mark. Hand in again, or tell your instructor."
        return _results(status, [*causes, told], 0, [])
    told = "The score and the checks that are shown are those of your last graded submission."
    last = graded[max(graded)]
    return _results(status, [*causes, told], last["score"], last["tests"])


def _results(
    status: Status, paragraphs: list[str], score: float, tests: list[dict[str, Any]]
) -> dict[str, Any]:
    return {
        "score": score,
        "output": "\n\n".join(paragraphs),
        "output_format": "text",
        "visibility": "visible",
        "stdout_visibility": "hidden",
        "extra_data": {"status": status.value},
        "tests": tests,
    }


def _overview(result: Result) -> list[str]:
    """Always visible, so it tells neither the total nor how a hidden check went."""
    shown = result.model_copy(update={"checks": [c for c in result.checks if not c.hidden]})
    fix = priority.first_fix(shown)
    written = counted(result.pending_points, "point")
    return [
        *([f"Fix first. {lines.finding(fix.cause, result)}"] if fix else []),
        *(lines.finding(e, result) for e in result.errors if not (fix and fix.cause is e)),
        *(lines.line(f"Advice. {each.message} {each.fix}") for each in priority.advice(shown)),
        *map(lines.line, result.notes),
        *([f"Written answers ({written}) are marked by hand."] if result.pending_points else []),
    ]


def _test(check: CheckResult, number: int, result: Result, bundle: Bundle) -> dict[str, Any]:
    undecided = check.outcome is Outcome.UNDECIDED
    return {
        "name": lines.line(
            f"{'Awaits the instructor. ' * undecided}{check.exercise}: {check.title}"
        ),
        "number": str(number),
        "score": check.points,
        "max_score": check.max_points,
        "status": "passed" if check.outcome is Outcome.PASSED else "failed",
        "output": lines.finding(check, result),
        "output_format": "text",
        "visibility": bundle.reveal if check.hidden else "visible",
    }
