"""A run's epochs: how many there were, and the weights and metrics after each."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from lessongrader.evidence.records import Training
from lessongrader.judge.scores import NO_ROWS

if TYPE_CHECKING:
    from lessongrader.judge.run import Run


class Epoch(NamedTuple):
    weights: str  # a fingerprint; empty if none was taken
    metrics: dict[str, float]


def count(run: Run) -> int:
    total = sum(len(each.history.get("loss", ())) for each in run.trainings if each.how != "loop")
    loops = [each for each in run.trainings if each.how == "loop"]
    return max(round(total + sum(_passes(run, loops))), run.how == "loop") if loops else total


def _passes(run: Run, loops: list[Training]) -> Iterator[float]:
    """How often each loop went over the training rows."""
    behind, trained = _rows_behind_forms(run), len(run.trained_ids)
    for each in loops:
        if behind:  # each pass may show new forms of them
            yield each.examples / min(len(each.train.ids) if each.train else math.inf, behind)
        elif each.train and len(each.train.ids) >= 0.8 * trained:
            yield round(each.examples / len(each.train.ids))  # it may drop a last batch
        else:
            yield each.examples / max(1, trained)


def _rows_behind_forms(run: Run) -> int:
    """About how many rows its inputs were made from, where those are no rows; otherwise 0."""
    if run.dataset:
        return int((run.trained_ids >= 0).sum()) if len(run.sources) else 0
    sets = run.context.datasets
    rows = min((len(sets[name].y) for name in sets if run.may_be_on(name)), default=0)
    scored = np.unique(np.concatenate([NO_ROWS, *(each.ids for each in run.scores)]))
    return max(rows - len(scored), rows // 2)


def log(run: Run) -> list[Epoch]:
    """After each epoch, or wherever a loop stopped to validate."""
    watched = {score.weights: score for score in run.splits.monitored if score.is_known}
    found = []
    for each in run.trainings:
        length, states = len(each.history.get("loss", ())), each.states
        if each.how == "loop":  # only its last weights are known
            length = max(length, 1)
            states = (*[""] * (length - 1), each.end)
        for at in range(length):
            state = states[at] if at < len(states) else ""
            metrics = {n: v[at] for n, v in each.history.items() if at < len(v)}
            if score := watched.get(state):
                metrics |= {f"val_{name}": value for name, value in score.metrics.items()}
            found.append(Epoch(state, metrics))
    return found


def history(epochs: list[Epoch]) -> dict[str, tuple[float, ...]]:
    names = dict.fromkeys(name for each in epochs for name in each.metrics)
    return {n: tuple(float(m[n]) for _, m in epochs if n in m) for n in names}
