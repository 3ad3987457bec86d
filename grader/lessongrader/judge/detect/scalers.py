"""Whether a scaler learnt from the test rows."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

import numpy as np

from lessongrader.course.datasets import DataSet
from lessongrader.evidence.records import ScalerFit
from lessongrader.evidence.scaling import Floats, Scaling
from lessongrader.judge.detect.leaks import leaks
from lessongrader.judge.findings import Finding
from lessongrader.judge.scores import NO_ROWS, Ids

if TYPE_CHECKING:
    from lessongrader.judge.run import Run

# For each kind of scaler, what is 0 for the scaled form of the rows that it was fitted to.
_RESIDUES: dict[str, Callable[[Floats], Floats]] = {
    "StandardScaler": lambda x: np.nanmean(x, axis=0),
    "RobustScaler": lambda x: np.r_[np.nanmedian(x, axis=0), _beyond_unit(_quartile_range(x))],
    "MinMaxScaler": lambda x: np.r_[np.nanmin(x, axis=0), np.nanmax(x, axis=0) - 1],
    "MaxAbsScaler": lambda x: np.nanmax(np.abs(x), axis=0) - 1,
}
_FITTED = 1e-4  # float32 sums of many rows are no better
_ROUNDING = 1e-6


def _quartile_range(x: Floats) -> Floats:
    return np.ptp(np.nanpercentile(x, [25, 75], axis=0), axis=0)  # type: ignore[no-any-return]


def _beyond_unit(size: Floats) -> Floats:
    """A scaler leaves a column alone if its size is 0."""
    return np.where(size == 0, 0, size - 1)


def _misfits(scaling: Scaling, data: DataSet, ids: Ids) -> dict[str, float]:
    """How far a table's scaling is from what each kind of scaler would learn from these rows."""
    if not (data.is_table and len(ids)) or ids.min() < 0 or ids.max() >= len(data.y):
        return {}
    scaling = scaling.model_copy(update={"lags": None})  # a series is scaled before it is cut up
    # Codes, marks of two values and columns left as they were tell of no scaler.
    whole = scaling.apply(data, np.arange(len(data.y)))
    is_scaled = (np.diff(np.sort(whole, axis=0), axis=0) > 0).sum(axis=0) > 1
    is_scaled &= (scaling.gain != 0) & ((scaling.gain != 1) | (scaling.offset != 0))
    x = whole[ids][:, is_scaled]
    if not x.size or np.isnan(x).all(axis=0).any():
        return {}
    return {kind: float(np.abs(residue(x)).max()) for kind, residue in _RESIDUES.items()}


def is_fitted_to(scaling: Scaling | None, data: DataSet | None, ids: Ids) -> bool:
    misfits = _misfits(scaling, data, ids) if scaling and data else {}
    return min(misfits.values(), default=1) < _FITTED


def saw_test(run: Run, scaling: Scaling | None) -> Iterator[Finding]:
    if any(finding.id == "test-in-training" for finding in leaks(run)):
        return
    context, data = run.context, run.data
    fits = [
        fit
        for fit in context.evidence.of(ScalerFit)
        if context.order(fit) < run.order and fit.rows.dataset == run.dataset
    ]
    fit = fits[-1] if fits else None
    if data and data.is_table and scaling:
        saw, maker = _by_its_values(run, data, scaling, fits)
        # Columns that were mixed after their scaling show no trace of it.
        is_hidden = bool(scaling.mixes) and not (saw or maker)
        saw, fit = (_by_its_rows(run, fit), fit) if is_hidden else (saw, maker)
    elif data and scaling and _pools_arrays(run, data, scaling):
        saw = True
    elif data and data.test_start is not None:
        by_pixel = scaling is None or scaling.gain.size > 1
        saw = bool(by_pixel and fit and len(fit.rows.ids) > data.test_start)
    elif data:
        saw = _by_its_rows(run, fit)
    else:
        count = len(run.splits.used) + len(run.test.ids) if run.test else None
        saw = bool(fit and len(fit.rows.ids) == count)
    if saw:
        yield Finding(
            "scaler-fit-on-test",
            "The scaling was learnt from all the rows, the test rows among them. Something of the "
            "test set has leaked into training, which data from the future never could.",
            fit.site if fit else run.site,
        )


def _pools_arrays(run: Run, data: DataSet, scaling: Scaling) -> bool:
    """Whether it standardises all the examples together, and none of the sets that it may use."""
    if scaling.resize or scaling.sent or scaling.per_image != "none" or not scaling.offset.any():
        return False
    centre = scaling.of_sources(data.x.mean(axis=0, dtype=float).reshape(1, -1))
    everything = np.arange(len(data.y))
    if abs(centre.mean()) > _FITTED or not _holds_test(run, everything):
        return False

    def standardises(ids: Ids) -> bool:
        blocks = (scaling.apply(data, each) for each in np.array_split(ids, 1 + len(ids) // 1024))
        sums = [(x.sum(axis=0, dtype=float), (x**2).sum(axis=0, dtype=float)) for x in blocks]
        means, squares = np.sum(sums, axis=0) / max(1, len(ids))
        # One mean may be near 0 by chance; hardly all of them, or one and the deviation too.
        is_overall = abs(means.mean()) < _FITTED / 10 and abs(squares.mean() - 1) < _FITTED
        return bool(is_overall or np.abs(means).max() < _FITTED)

    allowed = run.trained_ids, run.splits.used, everything[: data.test_start or 0]
    return standardises(everything) and not any(standardises(i) for i in allowed if len(i))


def _by_its_rows(run: Run, fit: ScalerFit | None) -> bool:
    if not (fit and _holds_test(run, fit.rows.ids)):
        return False
    return run.splits.overlap(run.trained_ids, fit.rows.ids) > 0.5


def _holds_test(run: Run, ids: Ids) -> bool:
    """Every row of the table is every test row too, even where rows cannot be told apart."""
    if run.data and len(ids) == len(run.data.y):
        return len(run.splits.used) + run.splits.repeats < len(ids)
    return bool(run.test and run.splits.overlap(run.test.ids, ids) > 0.5)


def _by_its_values(
    run: Run, data: DataSet, scaling: Scaling, fits: list[ScalerFit]
) -> tuple[bool, ScalerFit | None]:
    """Also gives the call that fitted the scaling, if scikit-learn did."""

    def made_it(fit: ScalerFit) -> bool:
        misfits = _misfits(scaling, data, fit.rows.ids)
        return any(misfits.get(kind, 1) < _FITTED for kind in fit.kinds or misfits)

    # The least and greatest values may all lie in the training rows; then only the call tells.
    if makers := list(filter(made_it, fits)):
        return all(_holds_test(run, fit.rows.ids) for fit in makers), makers[-1]
    train = run.train.ids if run.train else NO_ROWS
    held = np.concatenate([train, run.validation_ids])
    tests = run.test.ids if run.test else NO_ROWS
    everything = np.arange(len(data.y), dtype=np.int32)
    # Any of several equal rows serves, so as many are taken out as the test has.
    innocent = [train, held, *([_without(everything, tests, scaling, data)] if len(tests) else [])]
    if data.spec.series and len(tests):  # the first rows end no window
        innocent.append(everything[: tests.min() + 1])
    guilty = [ids for ids in (everything, np.concatenate([held, tests])) if _holds_test(run, ids)]
    excuses = [_misfits(scaling, data, ids) for ids in innocent]
    saw = any(
        misfit < _FITTED and all(each.get(kind, 1) > 10 * misfit + _ROUNDING for each in excuses)
        for ids in guilty
        for kind, misfit in _misfits(scaling, data, ids).items()
    )
    return saw, None


def _without(ids: Ids, taken: Ids, scaling: Scaling, data: DataSet) -> Ids:
    """`ids`, less one row of equal inputs for each of `taken`."""
    inputs = np.nan_to_num(scaling.apply(data, ids), nan=np.inf)
    _, first, groups = np.unique(inputs, axis=0, return_index=True, return_inverse=True)
    left = np.bincount(groups) - np.bincount(groups[taken[taken >= 0]], minlength=len(first))
    return np.repeat(ids[first], left.clip(0))
