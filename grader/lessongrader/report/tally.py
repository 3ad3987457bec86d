"""Counts over a class. Scores and outcomes are the automatic ones, as overridden."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from statistics import mean, median
from typing import NamedTuple

from lessongrader.result.attention import Attention
from lessongrader.result.charts import Histogram
from lessongrader.result.model import Outcome
from lessongrader.result.reasons import Cause
from lessongrader.result.row import MistakeMade, Row

_BINS = 10


class Scores(NamedTuple):
    graded: int
    median: float
    mean: float
    max_score: float


class PassRate(NamedTuple):
    title: str
    passed: int
    judged: int


class Group(NamedTuple):
    """Students who need attention for one cause."""

    reason: Attention
    cause: str  # empty where the reason says it all
    members: list[tuple[Row, Cause]]


def scores(rows: Sequence[Row]) -> Scores | None:
    """Of the graded students alone: a missing score is not a zero."""
    graded = [score for row in rows if (score := row.decided_score) is not None]
    if not graded:
        return None
    return Scores(len(graded), median(graded), mean(graded), max(row.max_score for row in rows))


def distribution(rows: Sequence[Row]) -> Histogram:
    bins = Counter(
        min(int(_BINS * score / row.max_score), _BINS - 1)
        for row in rows
        if (score := row.decided_score) is not None and row.max_score > 0
    )
    return Histogram(
        title="Score distribution",
        x_label="% of the automatic points",
        edges=tuple(100 * index / _BINS for index in range(_BINS + 1)),
        counts={"students": tuple(bins[index] for index in range(_BINS))},
    )


def exercises(rows: Sequence[Row]) -> dict[str, str]:
    """Titles by name. An ungradable row may list no exercise, so every row is asked."""
    return {exercise.name: exercise.title for row in rows for exercise in row.exercises}


def exercise_scores(row: Row, names: Sequence[str], overridden: bool = True) -> list[float | None]:
    by_name = {
        each.name: round(each.score + overridden * each.override_points, 6)
        for each in row.exercises
        if each.score is not None
    }
    return [by_name.get(name) for name in names]


def pass_rates(rows: Sequence[Row]) -> dict[str, list[PassRate]]:
    """By exercise. A check that reached no verdict counts neither for nor against."""
    outcomes: dict[tuple[str, str, str], Counter[Outcome]] = defaultdict(Counter)
    for row in rows:
        if row.score is not None:
            for check in row.checks:
                outcomes[check.exercise, check.id, check.title][check.outcome] += 1
    rates = defaultdict(list)
    for (exercise, _, title), counts in outcomes.items():
        judged = counts.total() - counts[Outcome.UNDECIDED] - counts[Outcome.ERROR]
        rates[exercise].append(PassRate(title, counts[Outcome.PASSED], judged))
    return dict(rates)


def commonest_mistakes(rows: Sequence[Row]) -> list[tuple[MistakeMade, int]]:
    """Each mistake with the number of students who made it, commonest first."""
    made = [mistake for row in rows for mistake in row.mistakes]
    examples = {mistake.id: mistake for mistake in made}
    counts = Counter(mistake.id for mistake in made)
    return [(examples[name], students) for name, students in counts.most_common()]


def needing_attention(rows: Sequence[Row]) -> dict[Attention, list[Group]]:
    """The gravest reason first, and under each the commonest cause."""
    members: dict[tuple[Attention, str], dict[str, tuple[Row, Cause]]] = defaultdict(dict)
    for row in rows:
        for cause in row.causes:
            members[cause.reason, cause.shared].setdefault(row.student, (row, cause))
    groups: dict[Attention, list[Group]] = {reason: [] for reason in Attention}
    for (reason, shared), each in sorted(members.items(), key=lambda item: -len(item[1])):
        groups[reason].append(Group(reason, shared, list(each.values())))
    return {reason: each for reason, each in groups.items() if each}


def students_in(groups: Sequence[Group]) -> int:
    return len({row.student for group in groups for row, _ in group.members})
