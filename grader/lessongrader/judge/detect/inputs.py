"""Mistakes in how inputs were prepared."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

import numpy as np

from lessongrader.course.datasets import DataSet
from lessongrader.evidence.records import Rows, ScalerFit, Site, Spread
from lessongrader.evidence.scaling import Floats, Scaling, sources
from lessongrader.judge.detect.leaks import leaks
from lessongrader.judge.findings import Finding
from lessongrader.judge.scores import Ids, Score

if TYPE_CHECKING:
    from lessongrader.judge.run import Run

# Raw pixels and raw money are in the hundreds; every usual scaling gives about 1 or less.
_LARGEST_TYPICAL = 8
# Pixels divided by 255 twice end at 0.004.
_SMALLEST_RANGE = 0.005
_FEWEST_SCORED = 500  # rows, for a scoring to be meant as a test

# How scalers choose the value that they map to 0 and, where that does not tell, the one for 1.
_STATISTICS: tuple[Callable[[Floats], list[Floats]], ...] = (
    lambda x: [x.mean(axis=0)],
    lambda x: [
        np.median(x, axis=0),
        np.median(x, axis=0) + np.ptp(np.percentile(x, [25, 75], axis=0), axis=0),
    ],
    lambda x: [x.min(axis=0), x.max(axis=0)],
    lambda x: [np.zeros(x.shape[1]), np.abs(x).max(axis=0)],
)


def _range(spread: Spread) -> str:
    return f"from {spread.low:.4g} to {spread.high:.4g}"


def scaling(run: Run) -> Iterator[Finding]:
    sizes = None if "Embedding" in run.layers else run.model.seen  # tokens are not magnitudes
    if too_large := list(_unscaled(sizes, run.site)):
        yield from too_large
        return
    yield from _scaler_saw_test(run, run.train.scaling if run.train else None)
    if run.model.seen_scaling:
        yield from _scaler_saw_test(run, run.model.seen_scaling)
    meant_as_test = (score for score in run.scores if len(score.ids) >= _FEWEST_SCORED)
    for score in (*([run.test] if run.test else meant_as_test), run.validation):
        yield from prepared_otherwise(run, score)


def non_finite(run: Run) -> Iterator[Finding]:
    losses = run.curve("loss")
    epoch = next((at for at, loss in enumerate(losses, 1) if not math.isfinite(loss)), 0)
    if not epoch:  # without it, the model deals with gaps by itself
        return
    became, site = f"the loss became {losses[epoch - 1]} in epoch {epoch}", run.site
    if run.train and (count := run.train.non_finite):
        message = f"{count:,} training rows hold NaN or infinity, and so {became}."
    else:
        rate = f" The learning rate is {run.learning_rate:g}." if run.learning_rate else ""
        message = f"The inputs are finite, but {became}: the training diverged.{rate}"
        site = run.trainings[-1].optimizer_site or site
    yield Finding("non-finite-values", f"{message} The weights never recover from that.", site)


def prepared_alike(run: Run, rows: Rows) -> bool:
    """Whether rows were scaled as the training rows were."""
    if not run.train:
        return True
    data, ours, theirs = run.data, run.train.scaling, rows.scaling
    if data and ours and theirs and rows.dataset == run.dataset:
        due, made = (scaling.apply(data, rows.ids[:100]) for scaling in (ours, theirs))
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


def _fitted_to(scaling: Scaling | None, data: DataSet | None, ids: Ids) -> bool:
    """Whether a table's scaling is what a scaler would learn from exactly these rows."""
    if not (scaling and scaling.columns and data and len(ids)) or ids.min() < 0:
        return False
    raw = sources(data, ids)[:, scaling.columns]
    return any(
        all(
            np.allclose(value * scaling.gain + scaling.offset, target, atol=1e-4)
            for target, value in enumerate(statistic(raw))
        )
        for statistic in _STATISTICS
    )


def _scaler_before(run: Run) -> ScalerFit | None:
    scalers = reversed(run.context.evidence.of(ScalerFit))
    return next((each for each in scalers if run.context.order(each) < run.order), None)


def _scaler_saw_test(run: Run, scaling: Scaling | None) -> Iterator[Finding]:
    data, test, used = run.data, run.test, run.splits.used
    if any(finding.id == "test-in-training" for finding in leaks(run)):
        return
    scaler = _scaler_before(run)
    if data and scaling and data.is_table:
        everything = np.arange(len(data.y), dtype=np.int32)
        others = np.setdiff1d(used, test.ids) if test else used
        scaler = scaler if scaler and len(scaler.rows.ids) == len(everything) else None
        # The least and greatest values may all lie in the training rows; then only the call tells.
        innocent = any(_fitted_to(scaling, data, ids) for ids in (others, run.trained_ids))
        saw = len(others) < len(everything) and _fitted_to(scaling, data, everything)
        saw = saw and bool(scaler or not innocent)
    elif data and data.test_start is not None:
        by_pixel = scaling is None or scaling.gain.size > 1
        saw = bool(
            by_pixel
            and scaler
            and scaler.rows.dataset == run.dataset
            and len(scaler.rows.ids) > data.test_start
        )
    else:
        saw = bool(scaler and test and len(scaler.rows.ids) == len(used) + len(test.ids))
    if saw:
        yield Finding(
            "scaler-fit-on-test",
            "The scaling was learnt from all the rows, the test rows among them. Something of the "
            "test set has leaked into training, which data from the future never could.",
            scaler.site if scaler else run.site,
        )


def prepared_otherwise(run: Run, score: Score | None) -> Iterator[Finding]:
    if not score or score.consistent or not run.train:
        return
    if _fitted_to(score.rows.scaling, run.data, score.ids):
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
