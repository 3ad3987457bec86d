"""The reasons for attention that a result shows, and the cause of each."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from lessongrader.result.attention import Attention
from lessongrader.result.model import Outcome, Problem, Result, Status

_LONGEST = 300
_COSTS_NOTHING = "costs no marks"
_PROBLEMS = {
    Attention.GRADER_ERROR: "grader",
    Attention.UNGRADABLE: "file",
    Attention.LIMIT: "limit",
    Attention.CRASHED: "crash",
    Attention.DAMAGED_EVIDENCE: "evidence",
    Attention.ENVIRONMENT: "exception",
    Attention.ERROR_COST_POINTS: "exception",
}
_BY_GRAVITY = tuple(Attention)
_OF_LOSS = (Attention.ENVIRONMENT, Attention.ERROR_COST_POINTS)
# What differs between students who met the same trouble: paths, file names and figures.
_PARTICULAR = re.compile(
    r"""'[^']*[/\\][^']*'|"[^"]*[/\\][^"]*"|\b0x[0-9a-f]+|\b\d[\d.,]*\b"""
    r"|[^\s'\"(]+\.(?:ipynb|py|pdf|zip|docx?|txt|html|csv|np[yz]|keras|h5|png|jpe?g)\b",
    re.IGNORECASE,
)


class Cause(NamedTuple):
    reason: Attention
    shared: str = ""  # the same for students who can be dealt with together
    detail: str = ""  # for this student
    page: str = ""  # that shows more, from the class's folder


def attention_of(result: Result) -> tuple[Attention, ...]:
    """What the grading found, with what the problems, the checks and the marks now show."""
    kinds = {problem.kind for problem in costly_problems(result)}
    checks = [check for check in result.checks if check.id not in result.marks]
    outcomes = {check.outcome for check in checks}
    short = any(check.points < check.max_points for check in checks)
    shown = {
        Attention.GRADER_ERROR: (
            result.status is Status.GRADER_ERROR or "grader" in kinds or Outcome.ERROR in outcomes
        ),
        Attention.UNGRADABLE: result.status is Status.UNGRADABLE,
        Attention.LIMIT: "limit" in kinds and short,
        Attention.CRASHED: "crash" in kinds and short,
        Attention.DAMAGED_EVIDENCE: "evidence" in kinds,
        Attention.UNVERIFIED: any(check.unverified for check in checks),
        Attention.UNDECIDED: Outcome.UNDECIDED in outcomes,
        Attention.OUTDATED_MARK: bool(result.outdated_marks),
    }
    if "attention" not in result.model_fields_set:  # written by version 0.1.0
        shown[Attention.ERROR_COST_POINTS] = "exception" in kinds and short
    return tuple(each for each in _BY_GRAVITY if shown.get(each, each in result.attention))


def with_attention(result: Result) -> Result:
    return result.model_copy(update={"attention": attention_of(result)})


def costly_problems(result: Result) -> list[Problem]:
    return [problem for problem in result.errors if _COSTS_NOTHING not in problem.message]


def causes_of(result: Result) -> tuple[Cause, ...]:
    lacking = [check for check in result.checks if check.points < check.max_points]
    is_decided = bool(lacking) and all(check.id in result.marks for check in lacking)
    reasons = (each for each in attention_of(result) if not (is_decided and each in _OF_LOSS))
    return tuple(cause for reason in reasons for cause in _causes(result, reason))


def _causes(result: Result, reason: Attention) -> Iterator[Cause]:
    if reason in (Attention.UNDECIDED, Attention.UNVERIFIED):
        titles = {each.name: each.title for each in result.exercises}
        for check in result.checks:
            is_open = check.outcome is Outcome.UNDECIDED
            applies = is_open if reason is Attention.UNDECIDED else check.unverified
            if applies and check.id not in result.marks:
                title = f"{titles.get(check.exercise, check.exercise)}: {check.title}"
                yield Cause(reason, title, check.message[:_LONGEST] if is_open else "")
    elif reason in _PROBLEMS and (problems := costly_problems(result)):
        fitting = [each for each in problems if each.kind == _PROBLEMS[reason]] or problems
        # An earlier error may have cost nothing. The report opens with the one that cost most.
        first = (fix.cell, fix.line) if (fix := result.first_fix) else None
        problem = next((each for each in fitting if (each.cell, each.line) == first), fitting[0])
        message = problem.message[:_LONGEST]
        yield Cause(reason, _PARTICULAR.sub("…", message.partition("\n")[0]), message)
    else:
        yield Cause(reason)
