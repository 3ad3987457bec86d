"""Mistakes in how inputs were prepared."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from lessongrader.evidence.records import Rows, ScalerFit, Site, Spread
from lessongrader.judge.detect import scalers
from lessongrader.judge.findings import Finding
from lessongrader.judge.scores import Score

if TYPE_CHECKING:
    from lessongrader.judge.run import Run

# Raw pixels and raw money are in the hundreds; every usual scaling gives about 1 or less.
_LARGEST_TYPICAL = 8
# Pixels divided by 255 twice end at 0.004.
_SMALLEST_RANGE = 0.005
_FEWEST_SCORED = 500  # rows, for a scoring to be meant as a test


def _range(spread: Spread) -> str:
    return f"from {spread.low:.4g} to {spread.high:.4g}"


def scaling(run: Run) -> Iterator[Finding]:
    sizes = None if "Embedding" in run.layers else run.model.seen  # tokens are not magnitudes
    # Some pretrained networks take pixels from which only the mean was subtracted.
    if sizes and run.is_pretrained and sizes.low < -_LARGEST_TYPICAL:
        sizes = None
    if too_large := list(_unscaled(sizes, run.site)):
        yield from too_large
        return
    yield from scalers.saw_test(run, run.train.scaling if run.train else None)
    if run.model.seen_scaling:
        yield from scalers.saw_test(run, run.model.seen_scaling)
    meant_as_test = (score for score in run.scores if len(score.ids) >= _FEWEST_SCORED)
    for score in (*([run.test] if run.test else meant_as_test), run.validation):
        yield from prepared_otherwise(run, score)


def non_finite(run: Run) -> Iterator[Finding]:
    """Some processors' ReLU turns NaN into 0, so NaN weights may give a finite loss."""
    losses, site = run.curve("loss"), run.site
    epoch = next((at for at, loss in enumerate(losses, 1) if not math.isfinite(loss)), 0)
    became = f"the loss became {losses[epoch - 1]} in epoch {epoch}" if epoch else ""
    if run.train and run.train.non_finite and not run.is_estimator:  # trees can deal with gaps
        effect = became or "the weights that they pass through became NaN"
        message = f"{run.train.non_finite:,} training rows hold NaN or infinity, and so {effect}."
    elif became:
        rate = f" The learning rate is {run.learning_rate:g}." if run.learning_rate else ""
        message = f"The inputs are finite, but {became}: the training diverged.{rate}"
        site = run.trainings[-1].optimizer_site or site
    else:
        return
    yield Finding("non-finite-values", f"{message} The weights never recover from that.", site)


def prepared_alike(run: Run, rows: Rows) -> bool:
    """Whether rows were scaled as the training rows were."""
    if not run.train or (run.data and run.data.is_text):  # tokens are not magnitudes
        return True
    data, ours, theirs = run.data, run.train.scaling, rows.scaling
    if data and ours and theirs and rows.dataset == run.dataset:
        if ours.named or theirs.named:  # the model is a pipeline, which prepares them itself
            return True
        if ours.resize and theirs.resize and ours.resize.colours == theirs.resize.colours:
            theirs = theirs.model_copy(update={"resize": ours.resize})  # any method will do
        few = rows.ids[: 8 if ours.resize else 100]
        due, made = (np.nan_to_num(scaling.apply(data, few)) for scaling in (ours, theirs))
        if due.shape != made.shape:
            return False
        gap = np.abs(made - due).mean(axis=1) / (np.abs(due).mean(axis=1) + 1e-12)
        return bool(np.median(gap) < 0.01)
    sizes = sorted([run.train.spread.typical, rows.spread.typical])
    return not sizes[1] > 10 * sizes[0]


def _unscaled(seen: Spread | None, site: Site) -> Iterator[Finding]:
    if seen and seen.typical > _LARGEST_TYPICAL:
        why = "Inputs that large make training slow and unstable."
    elif seen and seen.high - seen.low < _SMALLEST_RANGE:
        why = "They seem to have been scaled twice; inputs that small make training very slow."
    else:
        return
    yield Finding(
        "unscaled-input", f"The network was trained on inputs {_range(seen)}. {why}", site
    )


def prepared_otherwise(run: Run, score: Score | None) -> Iterator[Finding]:
    if not score or score.consistent or not run.train:
        return
    if scalers.is_fitted_to(score.rows.scaling, run.data, score.ids):
        refits = [
            each.site
            for each in run.context.evidence.of(ScalerFit)
            if np.array_equal(each.rows.ids, score.ids)
        ]
        yield Finding(
            "scaler-fit-on-test",
            "The scaler was fitted again on the held-out rows, so they are measured on another "
            "scale than the one that the model learnt.",
            refits[-1] if refits else score.site,
        )
    else:
        yield Finding(
            "test-scaled-differently",
            f"The model was trained on inputs {_range(run.train.spread)}, but is given inputs "
            f"prepared otherwise, {_range(score.rows.spread)}. Its answers may still look "
            "plausible, but they and their probabilities cannot be trusted.",
            score.site,
        )
