"""What the instructor's marks do to a result. They never touch its automatic `score`.

A mark is filed under its target: an exercise's name for the written answer, a check's id for an
override.
"""

import hashlib
import json
from collections.abc import Mapping

from lessongrader.result.model import Mark, Outcome, Result


def bases(result: Result) -> dict[str, str]:
    """For each target, a digest of what a mark is given to. It counts while that is the same."""
    answers = {
        each.name: _digest(
            float(each.answer.max_points), [p.text.split() for p in each.answer.passages]
        )
        for each in result.exercises
        if each.answer.max_points
    }
    checks = {
        each.id: _digest(result.code.digest, each.outcome, each.points, each.max_points)
        for each in result.checks
    }
    return answers | checks


def marked(result: Result, marks: Mapping[str, Mark]) -> Result:
    """`result` with these marks in place of any that it had."""
    now = bases(result)
    valid = {target: mark for target, mark in marks.items() if now.get(target) == mark.basis}
    unmarked = (each.answer for each in result.exercises if each.name not in valid)
    undecided = (c for c in result.checks if c.outcome is Outcome.UNDECIDED and c.id not in valid)
    return result.model_copy(
        update={
            "marks": valid,
            "outdated_marks": tuple(t for t in now if t in marks and t not in valid),
            "pending_points": sum(answer.max_points for answer in unmarked),
            "undecided_points": sum(check.max_points - check.points for check in undecided),
        }
    )


def _digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:16]
