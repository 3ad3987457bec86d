"""Mistakes of models that give values, not classes: regression, forecasts and reconstruction."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from lessongrader.judge import targets
from lessongrader.judge.detect.leaks import leaks
from lessongrader.judge.findings import Finding
from lessongrader.judge.splits import STRAY_SHARE

if TYPE_CHECKING:
    from lessongrader.judge.run import Run

_RANGES = {
    "sigmoid": (0, 1),
    "hard_sigmoid": (0, 1),
    "softmax": (0, 1),
    "tanh": (-1, 1),
    "softsign": (-1, 1),
    "relu": (0, math.inf),
    "softplus": (0, math.inf),
    "exponential": (0, math.inf),
}
_MOST_UNREACHABLE = 0.05  # of the targets
_SAMPLE = 512


def squashed_output(run: Run) -> Iterator[Finding]:
    """A bounded output is right for a target that was scaled into its range."""
    last = [each for each in run.model.layers if each.units or each.activation][-1:]
    name = last[0].activation if last else None
    if name not in _RANGES or not (run.data and run.target) or run.trainings[-1].from_logits:
        return
    low, high = (1, 1) if name == "softmax" and run.model.outputs == 1 else _RANGES[name]
    made = [s.outputs for s in (run.validation, run.on_test_split) if s and s.outputs is not None]
    if any(((each < low - 1e-6) | (each > high + 1e-6)).any() for each in made):
        return  # a later step scales the output back
    ids = run.trained_ids[(run.trained_ids >= 0) & run.target.covers(run.data, run.trained_ids)]
    given = run.target.encode(run.data, ids[:: max(1, len(ids) // _SAMPLE)])
    room = 0.01 * given.std()
    if (share := ((given < low - room) | (given > high + room)).mean()) > _MOST_UNREACHABLE:
        reach = f"values from {low} to {high}" if high < math.inf else "no negative value"
        yield Finding(
            "squashed-output",
            f"The last layer applies {name}, which gives {'only 1' if low == high else reach}. The "
            f"targets run from {given.min():.4g} to {given.max():.4g}, so {share:.0%} of them are "
            "out of its reach.",
            last[0].site or run.site,
        )


def output_width(run: Run) -> Iterator[Finding]:
    if isinstance(run.target, targets.Number) and (count := run.model.outputs or 1) > 1:
        yield Finding(
            "too-many-outputs",
            f"The model gives {count} numbers for each row, but the target is one number.",
            (run.output and run.output.site) or run.site,
        )


def classification_loss(run: Run) -> Iterator[Finding]:
    why = "It treats the target as a class, and cannot tell a near miss from a far one."
    if run.is_estimator and run.model.output != "values":
        yield Finding("classification-loss", f"{run.shape} is a classifier. {why}", run.site)
    elif "crossentropy" in run.loss or "hinge" in run.loss:
        name = "hinge" if "hinge" in run.loss else "cross-entropy"
        site = run.trainings[-1].optimizer_site or run.site
        yield Finding("classification-loss", f"The loss is {name}, a classifier's. {why}", site)


def misaligned(run: Run) -> Iterator[Finding]:
    given = [("training", run.train, run.site)]
    scores = (("validation", run.validation), ("test", run.test))
    given += [(role, score.rows, score.site) for role, score in scores if score]
    for role, rows, site in given:
        if rows and run.data and targets.are_shuffled(rows, run.data):
            message = f"The {role} rows are given the targets of other rows, as if by chance."
            yield Finding("labels-misaligned", message, site)


def shuffled_series(run: Run) -> Iterator[Finding]:
    """Shuffling the training windows among themselves, as `fit` does, is no mistake."""
    if not (run.data and run.data.spec.series and run.test) or any(leaks(run)):
        return
    ambiguous = run.splits.ambiguous
    trained, tested = (np.setdiff1d(ids, ambiguous) for ids in (run.trained_ids, run.test.ids))
    tested = tested[tested >= 0]
    if len(trained) and len(tested) and (share := (tested < trained.max()).mean()) > STRAY_SHARE:
        yield Finding(
            "shuffled-series",
            f"{share:.0%} of the test rows are earlier than rows that the model was trained on. It "
            "has seen their future, which a real forecast never has, so the test error flatters.",
            run.site,
        )
