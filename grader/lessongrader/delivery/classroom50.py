"""Grades under Classroom 50's runner, and writes its `result.json`."""

import json
import os
import tempfile
from collections.abc import Mapping
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from lessongrader import atomic
from lessongrader.delivery import github, lines, unattended
from lessongrader.errors import LessongraderError, UngradableError, UsageError
from lessongrader.pipeline import folder
from lessongrader.result.model import Outcome, Result, Status

_SCALE = 100  # its scores are whole numbers, and rounding to points would lose partial marks
_VARIABLES = {
    "classroom": "CLASSROOM",
    "assignment": "ASSIGNMENT",
    "assignment_type": "ASSIGNMENT_TYPE",
    "owner": "OWNER",
    "submission": "SUBMISSION_TAG",
    "commit": "COMMIT_URL",
    "release": "RELEASE_URL",
}


def identity(environment: Mapping[str, str]) -> dict[str, str]:
    if missing := [name for name in _VARIABLES.values() if not environment.get(name)]:
        raise UsageError(f"Classroom 50's runner sets {', '.join(missing)}; here it is not set.")
    found = {key: environment[name] for key, name in _VARIABLES.items()}
    return found | {"review": environment.get("REVIEW_URL") or found["commit"]}


def run(checkout: Path) -> Result:
    who = identity(os.environ)
    (checkout / "result.json").unlink(missing_ok=True)  # a committed one must never be collected
    with tempfile.TemporaryDirectory() as out:
        result = unattended.graded(unattended.installed_bundle(), checkout, Path(out))
        report = (Path(out) / folder.REPORT).read_bytes()
    if result.score is None:  # the runner then records an error, not a score
        error = UngradableError if result.status is Status.UNGRADABLE else LessongraderError
        raise error(f"{lines.headline(result)}. {lines.finding(result.errors[0], result)}")
    atomic.write(checkout / "lessongrader-report.html", report)
    atomic.write(checkout / "release-body.md", github.summary(result))
    atomic.write(checkout / "result.json", json.dumps(render(result, who), indent=1))
    return result


def render(result: Result, who: Mapping[str, str]) -> dict[str, Any]:
    tests = [
        {
            "test-name": lines.line(f"{check.exercise}: {check.title}"),
            "passed": check.outcome is Outcome.PASSED,
            "score": round(check.points * _SCALE),
            "max-score": round(check.max_points * _SCALE),
            "message": lines.finding(check, result),
        }
        for check in result.checks
    ]
    return {
        "schema": "classroom50/result/v1",
        **who,
        "datetime": f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%SZ}",
        **{key: sum(each[key] for each in tests) for key in ("score", "max-score")},
        "tests": tests,
    }
