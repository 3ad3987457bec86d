"""The little that a batch keeps of each result, so that a large class costs little memory."""

from collections import defaultdict
from sys import intern
from typing import NamedTuple, Self

from lessongrader.result.attention import Attention
from lessongrader.result.model import Adjustment, CheckResult, Outcome, Result, Status
from lessongrader.result.reasons import Cause, causes_of, costly_problems
from lessongrader.value import Value

_PROBLEM_LENGTH = 300


# Tuples of interned strings, not models: a class holds tens of thousands, nearly all alike.
class ExerciseScore(NamedTuple):
    name: str
    title: str
    score: float | None  # None unless graded
    max_score: float
    override_points: float = 0


class CheckOutcome(NamedTuple):
    exercise: str
    id: str
    title: str
    outcome: Outcome  # as overridden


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
    causes: tuple[Cause, ...]  # of the need for attention
    settled: tuple[Cause, ...] = ()  # causes that the instructor has dealt with
    problem: str  # the gravest thing that went wrong, shortened
    written_points: float = 0
    override_points: float = 0
    adjustments: tuple[Adjustment, ...] = ()
    total: float | None = None  # None until it is final
    max_total: float | None = None  # None unless graded
    name: str = ""  # as the course site gives it

    @classmethod
    def of(cls, result: Result) -> Self:
        graded = result.score is not None
        mistakes = {mistake.id: mistake for mistake in result.mistakes}
        problems = costly_problems(result)
        gravest = min(problems, key=lambda error: error.kind == "exception", default=None)
        changes: defaultdict[str, float] = defaultdict(float)
        for check in result.checks:
            if mark := result.marks.get(check.id):
                changes[check.exercise] += mark.points - check.points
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
                    intern(e.name),
                    intern(e.title),
                    e.score if graded else None,
                    e.max_score,
                    changes[e.name],
                )
                for e in result.exercises
            ),
            checks=tuple(
                CheckOutcome(intern(c.exercise), intern(c.id), intern(c.title), _outcome(c, result))
                for c in result.checks
            ),
            mistakes=tuple(MistakeMade(m.id, m.title, m.fix) for m in mistakes.values()),
            causes=causes_of(result),
            problem=gravest.message[:_PROBLEM_LENGTH] if gravest else "",
            written_points=result.written_points,
            override_points=result.override_points,
            adjustments=result.adjustments,
            total=result.total,
            max_total=result.max_total if graded else None,
        )

    @property
    def decided_score(self) -> float | None:
        """The automatic points, as overridden."""
        return None if self.score is None else round(self.score + self.override_points, 6)

    @property
    def attention(self) -> tuple[Attention, ...]:
        reasons = {cause.reason for cause in self.causes}
        return tuple(each for each in Attention if each in reasons) if reasons else ()

    @property
    def note(self) -> str:
        """The reasons for attention and the problem together; empty for a clean run."""
        reasons = ", ".join(each.words for each in self.attention)
        return ": ".join(filter(None, (reasons, self.problem)))


def _outcome(check: CheckResult, result: Result) -> Outcome:
    if (mark := result.marks.get(check.id)) is None:
        return check.outcome
    short = Outcome.PARTIAL if mark.points else Outcome.FAILED
    return Outcome.PASSED if mark.points >= check.max_points else short
