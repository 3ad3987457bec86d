"""The little that a batch keeps of each result, so that a large class costs little memory."""

from enum import StrEnum
from sys import intern
from typing import NamedTuple, Self

from lessongrader.result.model import Outcome, Result, Status
from lessongrader.value import Value

_PROBLEM_LENGTH = 300


class Concern(StrEnum):
    """Why an instructor should look at a result, gravest first."""

    GRADER_ERROR = "grader error"
    UNGRADABLE = "ungradable"
    LIMIT = "hit a limit"
    CRASHED = "crashed"
    DAMAGED_EVIDENCE = "damaged evidence"
    UNVERIFIED = "unverified"
    UNDECIDED = "undecided"
    OUTDATED_MARK = "changed since marked"
    SAME_CODE = "same code"
    LATE = "late"


# Tuples of interned strings, not models: a class holds tens of thousands, nearly all alike.
class ExerciseScore(NamedTuple):
    name: str
    title: str
    score: float | None  # None unless graded
    max_score: float


class CheckOutcome(NamedTuple):
    exercise: str
    id: str
    title: str
    outcome: Outcome


class MistakeMade(NamedTuple):
    id: str
    title: str
    fix: str


class Row(Value):
    student: str
    title: str
    status: Status
    score: float | None
    max_score: float
    pending_points: float
    undecided_points: float
    exercises: tuple[ExerciseScore, ...]
    checks: tuple[CheckOutcome, ...]
    mistakes: tuple[MistakeMade, ...]  # each id once
    concerns: tuple[Concern, ...]
    problem: str  # the gravest thing that went wrong, shortened
    written_points: float = 0
    override_points: float = 0
    total: float | None = None  # None until it is final
    max_total: float | None = None  # None unless graded
    name: str = ""  # as the course site gives it
    same_code_as: str = ""  # classmates

    @classmethod
    def of(cls, result: Result) -> Self:
        graded = result.score is not None
        mistakes = {mistake.id: mistake for mistake in result.mistakes}
        gravest = min(result.errors, key=lambda error: error.kind == "exception", default=None)
        return cls(
            student=result.student,
            title=intern(result.title),
            status=result.status,
            score=result.score,
            max_score=result.max_score,
            pending_points=result.pending_points,
            undecided_points=result.undecided_points,
            exercises=tuple(
                ExerciseScore(
                    intern(e.name), intern(e.title), e.score if graded else None, e.max_score
                )
                for e in result.exercises
            ),
            checks=tuple(
                CheckOutcome(intern(c.exercise), intern(c.id), intern(c.title), c.outcome)
                for c in result.checks
            ),
            mistakes=tuple(MistakeMade(m.id, m.title, m.fix) for m in mistakes.values()),
            concerns=_concerns(result),
            problem=gravest.message[:_PROBLEM_LENGTH] if gravest else "",
            written_points=result.written_points,
            override_points=result.override_points,
            total=result.total,
            max_total=result.max_score + result.max_written_points if graded else None,
        )

    @property
    def note(self) -> str:
        """The concerns and the problem together; empty for a clean run."""
        return ": ".join(filter(None, (", ".join(self.concerns), self.problem)))


def _concerns(result: Result) -> tuple[Concern, ...]:
    kinds = {error.kind for error in result.errors}
    checks = [check for check in result.checks if check.id not in result.marks]
    outcomes = {check.outcome for check in checks}
    applies = {
        Concern.GRADER_ERROR: (
            result.status is Status.GRADER_ERROR or "grader" in kinds or Outcome.ERROR in outcomes
        ),
        Concern.UNGRADABLE: result.status is Status.UNGRADABLE,
        Concern.LIMIT: "limit" in kinds,
        Concern.CRASHED: "crash" in kinds,
        Concern.DAMAGED_EVIDENCE: "evidence" in kinds,
        Concern.UNVERIFIED: any(check.unverified for check in checks),
        Concern.UNDECIDED: Outcome.UNDECIDED in outcomes,
        Concern.OUTDATED_MARK: bool(result.outdated_marks),
    }
    return tuple(concern for concern in Concern if applies.get(concern))
