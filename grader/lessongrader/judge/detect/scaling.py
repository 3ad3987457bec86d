"""Mistakes in how inputs were prepared."""

from collections.abc import Callable, Iterator

import numpy as np

from lessongrader.course.datasets import DataSet
from lessongrader.evidence.records import EstimatorFit, Site, Spread
from lessongrader.evidence.scaling import Floats, Scaling, sources
from lessongrader.judge.context import Learner
from lessongrader.judge.detect.rows import leaks
from lessongrader.judge.findings import Finding
from lessongrader.judge.scores import Ids, Score

# Raw pixels and raw money are in the hundreds; every usual scaling gives about 1 or less.
_LARGEST_TYPICAL = 8
# Pixels divided by 255 twice end at 0.004.
_SMALLEST_RANGE = 0.005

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


def unscaled(seen: Spread | None, site: Site) -> Iterator[Finding]:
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


def _scaler_before(learner: Learner, order: int) -> EstimatorFit | None:
    context = learner.context
    scalers = [each for each in context.evidence.of(EstimatorFit) if each.role == "scaler"]
    return next((each for each in reversed(scalers) if context.order(each) < order), None)


def scaler_saw_test(learner: Learner, scaling: Scaling | None) -> Iterator[Finding]:
    data, test, used = learner.data, learner.test, learner.used_ids
    if any(finding.id == "test-in-training" for finding in leaks(learner)):
        return
    scaler = _scaler_before(learner, learner.order)
    if data and scaling and data.is_table:
        everything = np.arange(len(data.y), dtype=np.int32)
        others = np.setdiff1d(used, test.ids) if test else used
        scaler = scaler if scaler and len(scaler.rows.ids) == len(everything) else None
        # The least and greatest values may all lie in the training rows; then only the call tells.
        innocent = any(_fitted_to(scaling, data, ids) for ids in (others, learner.trained_ids))
        saw = len(others) < len(everything) and _fitted_to(scaling, data, everything)
        saw = saw and bool(scaler or not innocent)
    elif data and data.test_start is not None:
        by_pixel = scaling is None or scaling.gain.size > 1
        saw = bool(
            by_pixel
            and scaler
            and scaler.rows.dataset == learner.dataset
            and len(scaler.rows.ids) > data.test_start
        )
    else:
        saw = bool(scaler and test and len(scaler.rows.ids) == len(used) + len(test.ids))
    if saw:
        yield Finding(
            "scaler-fit-on-test",
            "The scaling was learnt from all the rows, the test rows among them. Something of the "
            "test set has leaked into training, which data from the future never could.",
            scaler.site if scaler else learner.site,
        )


def prepared_otherwise(learner: Learner, score: Score | None) -> Iterator[Finding]:
    if not score or score.consistent or not learner.train:
        return
    if _fitted_to(score.rows.scaling, learner.data, score.ids):
        refits = [
            each.site
            for each in learner.context.evidence.of(EstimatorFit)
            if each.role == "scaler" and np.array_equal(each.rows.ids, score.ids)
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
            f"The model was trained on inputs {_range(learner.train.spread)}, but is given inputs "
            f"prepared otherwise, {_range(score.rows.spread)}. Its answers may still look "
            "plausible, but they and their probabilities cannot be trusted.",
            score.site,
        )
