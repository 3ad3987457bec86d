"""Whether the student timed a training with `time.perf_counter`."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

from lessongrader.evidence.records import Clock, Interval
from lessongrader.judge.verdict import absent, fail

if TYPE_CHECKING:
    from lessongrader.judge.run import Run


def _span(run: Run) -> tuple[int, int]:
    """How many readings came before it began, and before it ended."""
    return run.trainings[0].clocks[0], run.trainings[-1].clocks[1]


def _others(run: Run) -> list[Run]:
    """A search trains many times from one line, and may be timed as a whole."""
    return [other for other in run.context.runs if other.site != run.site]


def is_timed(run: Run) -> bool:
    evidence, (began, ended) = run.context.evidence, _span(run)
    first = max((_span(other)[1] for other in _others(run) if other.order < run.order), default=0)
    last = min((_span(o)[0] for o in _others(run) if o.order > run.order), default=math.inf)
    # Readings during the training, by a callback or in a loop, count on either side.
    readings = {clock.number for clock in evidence.of(Clock)}
    before = {number for number in readings if first <= number < ended}
    after = {number for number in readings if began <= number < last}
    taken = [(each.start, each.end) for each in evidence.of(Interval)]
    # Readings that were combined out of the recorder's sight get the benefit of the doubt.
    unseen = (before | after).difference(*taken)
    return any(a in before and b in after for a, b in taken) or bool(before and after and unseen)


def seconds_taken(run: Run) -> float | None:
    began, ended = _span(run)
    around = (t for t in run.context.evidence.of(Interval) if t.start < began and t.end >= ended)
    return min((t.seconds for t in around if t.seconds and 0 < t.seconds < math.inf), default=None)


def require_timed(run: Run) -> None:
    if is_timed(run):
        return
    evidence, (began, ended) = run.context.evidence, _span(run)
    name = run.shape if run.is_estimator else "network"
    clocks = {clock.number: clock.site for clock in evidence.of(Clock)}
    for taken in (t for t in evidence.of(Interval) if t.start < began and t.end >= ended):
        spanned = (o for o in _others(run) if taken.start < _span(o)[0] <= taken.end)
        for other in spanned:
            also = other.shape if other.is_estimator else "network"
            fail(
                f"The time taken for the {name} also covers the training of the {also}. "
                "Read the clock again just before each training.",
                clocks.get(taken.end),
            )
    absent(f"No interval of time.perf_counter spans the training of the {name}.", run.site)
