"""What a model was trained to give, where that is no class, and in which units.

Students scale a target as they please. The scaling is worked out from the targets that the training
was given, so that errors compare in the data set's own units.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from numpy.typing import NDArray

from lessongrader.course.datasets import DataSet
from lessongrader.evidence.records import Model, Rows
from lessongrader.evidence.scaling import Floats, Scaling, sources

if TYPE_CHECKING:
    from lessongrader.judge.run import Run

Task = Literal["classification", "regression", "reconstruction"]
Function = Callable[[Floats], Floats]

# Each with its inverse. A gain and an offset may follow.
_FORMS: tuple[tuple[Function, Function], ...] = (
    (np.positive, np.positive),
    (np.log1p, np.expm1),
    (np.log, np.exp),
    (np.sqrt, np.square),
)
_FEWEST_TARGETS = 10
_AGREEING = 0.9  # of the targets; the rest may be outliers that were clipped
_FARTHEST_HORIZON = 400  # steps
_TRIAL_ROWS = 512


@dataclass(frozen=True, eq=False)
class Number:
    """The data set's target, given to the model as `form(target) * gain + offset`."""

    form: tuple[Function, Function] = _FORMS[0]
    gain: float = 1
    offset: float = 0
    horizon: int = 0  # in a series: steps from a window's last value to the one that is predicted
    is_change: bool = False  # the model gives the difference from that last value
    per: int | None = None  # the column that the target was divided by, as for a price per area
    is_assumed: bool = False  # the targets were not seen, and this usual scaling fits best

    def covers(self, data: DataSet, ids: NDArray[Any]) -> NDArray[np.bool_]:
        """A series has no truth for a forecast beyond its end."""
        return np.asarray((ids >= 0) & (ids + self.horizon < len(data.y)))

    def truth(self, data: DataSet, ids: NDArray[Any]) -> Floats:
        return data.y[ids + self.horizon, None].astype(np.float64)

    def _start(self, data: DataSet, ids: NDArray[Any]) -> Any:
        return self.form[0](data.y[ids, None]) if self.is_change else 0

    def _divisor(self, data: DataSet, ids: NDArray[Any]) -> Any:
        return 1 if self.per is None else data.x[ids, self.per, None]

    def encode(self, data: DataSet, ids: NDArray[Any]) -> Floats:
        """The truth, in the units of the model's outputs."""
        with np.errstate(all="ignore"):
            divided = self.truth(data, ids) / self._divisor(data, ids)
            formed = self.form[0](divided) - self._start(data, ids)
        return np.asarray(formed * self.gain + self.offset)

    def decode(self, data: DataSet, ids: NDArray[Any], outputs: Floats) -> Floats:
        formed = (outputs.mean(axis=1, keepdims=True) - self.offset) / self.gain
        with np.errstate(all="ignore"):
            return np.asarray(
                self.form[1](formed + self._start(data, ids)) * self._divisor(data, ids)
            )


@dataclass(frozen=True, eq=False)
class Inputs:
    """The inputs themselves: bytes from 0 to 1, and a table's columns in standard deviations."""

    scaling: Scaling  # that made the training's targets
    is_assumed: bool = False

    def covers(self, _: DataSet, ids: NDArray[Any]) -> NDArray[np.bool_]:
        return ids >= 0

    def _unit(self, data: DataSet) -> Any:
        """The size of one unit of error, in each output."""
        if not data.is_table:
            return self.scaling.gain * (255 if data.x.dtype == np.uint8 else 1)
        return np.nanstd(self.scaling.apply(data, np.arange(len(data.y))), axis=0)

    def truth(self, data: DataSet, ids: NDArray[Any]) -> Floats:
        return self.decode(data, ids, self.encode(data, ids))

    def encode(self, data: DataSet, ids: NDArray[Any]) -> Floats:
        return self.scaling.apply(data, ids).astype(np.float64)

    def decode(self, data: DataSet, _: NDArray[Any], outputs: Floats) -> Floats:
        unit = np.where(unit := self._unit(data), unit, np.inf)  # a constant has no error
        return np.asarray((outputs - self.scaling.offset) / unit)


Target = Number | Inputs


def task_of(rows: Rows | None, model: Model, data: Sequence[DataSet]) -> Task:
    """`data` holds the data set of these rows, or else all those that they may be from."""
    if rows and model.outputs == np.prod(rows.shape) > 1:
        given = rows.targets
        is_labelled = any(len(each.spec.classes) == model.outputs for each in data)
        is_labelled = is_labelled if given is None else given.dtype == np.uint8
        is_numbers = len(data) == 1 and number(rows, data[0]) is not None
        if not is_labelled and not is_numbers:
            return "reconstruction"
    return "regression" if data and not any(d.spec.classes for d in data) else "classification"


def _line(x: Floats, y: Floats) -> tuple[float, float] | None:
    """The gain and offset that make nearly all of `y` from `x`, if there are any."""
    if len(x) < _FEWEST_TARGETS or not (np.isfinite(x).all() and np.ptp(x) and np.ptp(y)):
        return None
    order, half = np.argsort(x), len(x) // 2
    low, high = order[:half], order[-half:]
    apart = x[high] > x[low]
    gain = float(np.median((y[high] - y[low])[apart] / (x[high] - x[low])[apart]))
    offset = float(np.median(y - gain * x))
    agrees = np.abs(gain * x + offset - y) <= 1e-4 * y.std() + 1e-6 * np.abs(y)
    return (gain, offset) if gain and agrees.mean() >= _AGREEING else None


def _given(rows: Rows) -> tuple[NDArray[Any], Floats]:
    """Some of the rows that are known and have a target, with those targets."""
    if rows.targets is None:
        return rows.ids[:0], np.zeros(0)
    known = np.flatnonzero((rows.ids >= 0) & np.isfinite(rows.targets))
    if rows.ambiguous is not None:
        single = known[~np.isin(rows.ids[known], rows.ambiguous)]
        known = single if len(single) >= _FEWEST_TARGETS else known
    known = known[:: max(1, len(known) // _TRIAL_ROWS)]
    return rows.ids[known], rows.targets[known].astype(np.float64)


def number(rows: Rows, data: DataSet) -> Number | None:
    """How the given targets were made from the data set's. None if that cannot be told."""
    ids, given = _given(rows)
    if data.spec.classes or len(ids) < _FEWEST_TARGETS:
        return None
    for shape in _shapes(data, ids, given):
        for form in _FORMS:
            plain = replace(shape, form=form)
            if line := _line(plain.encode(data, ids)[:, 0], given):
                return replace(plain, gain=line[0], offset=line[1])
    if are_shuffled(rows, data):
        line = _line(np.sort(data.y[rows.ids]), np.sort(np.asarray(rows.targets, np.float64)))
        return Number(_FORMS[0], *line or (1, 0))
    return _monotone(data.y[ids], given)


def _shapes(data: DataSet, ids: NDArray[Any], given: Floats) -> Iterator[Number]:
    """The target itself, or per unit of a column; in a series, the likeliest later values too."""
    yield Number()
    if data.is_table and not data.spec.series:
        yield from (Number(per=int(column)) for column in np.flatnonzero((data.x > 0).all(axis=0)))
    steps = np.arange(1, min(_FARTHEST_HORIZON, len(data.y) - 1 - ids.max()) + 1)
    for is_change in (False, True) if data.spec.series and len(steps) else ():
        later = data.y[ids + steps[:, None]] - is_change * data.y[ids]
        with np.errstate(all="ignore"):
            likeness = np.nan_to_num(np.abs(np.corrcoef(given, later)[0, 1:]))
        for best in np.argsort(-likeness)[:3]:
            yield Number(horizon=int(steps[best]), is_change=is_change)


def _monotone(truth: Floats, given: Floats) -> Number | None:
    """Any other rising function, such as Box-Cox or quantiles, is known by its values."""
    order = np.lexsort((given, truth))
    x, y = truth[order], given[order]
    if not (np.diff(y) >= 0).all() or len(np.unique(y)) < 0.9 * len(np.unique(x)) or not np.ptp(y):
        return None
    return Number((lambda v: np.interp(v, x, y), lambda v: np.interp(v, y, x)))


def are_shuffled(rows: Rows, data: DataSet) -> bool:
    """Whether the given targets are provably the data set's, but those of other rows."""
    if rows.targets is None or rows.ids.min() < 0 or not np.isfinite(rows.targets).all():
        return False
    given, truth = rows.targets.astype(np.float64), data.y[rows.ids]
    if data.spec.series or len(given) < 3 * _FEWEST_TARGETS or not (given.std() and truth.std()):
        return False
    # Unscaled, they are among the data set's; scaled, the lowest stands for the lowest, and so on.
    are_its = bool(np.isin(given.astype(np.float32), data.y.astype(np.float32)).all())
    are_its = are_its or _line(np.sort(truth), np.sort(given)) is not None
    return bool(are_its and abs(np.corrcoef(given, truth)[0, 1]) < 0.5)


def usual_numbers(data: DataSet, trained: NDArray[Any]) -> Iterator[Number]:
    """Candidates for a loss that is written by hand, whose targets the recorder does not see."""
    for form in _FORMS[: 3 if data.y.min() > 0 else 1]:
        y = form[0](data.y[trained])
        lines: list[tuple[Any, Any]] = [(0, 10.0**power) for power in range(7)]
        lines += [(y.mean(), y.std()), (y.min(), np.ptp(y)), (0, np.abs(y).max())]
        for zero, unit in (line for line in lines if line[1]):
            yield Number(form, 1 / unit, -zero / unit, int(data.spec.series), is_assumed=True)


def inputs(rows: Rows, model: Model, data: DataSet) -> Inputs | None:
    """The recorder keeps the mean of each row's targets, which shows how those were scaled."""
    scalings = [each for each in (rows.scaling, model.seen_scaling) if each and not each.resize]
    ids, given = _given(rows)
    if not len(ids):
        return Inputs(scalings[-1], is_assumed=True) if scalings else None
    for scaling in scalings:
        if np.isclose(scaling.apply(data, ids).mean(axis=1), given, 1e-3, 1e-4).mean() >= _AGREEING:
            return Inputs(scaling)
    if not data.is_table and (line := _line(sources(data, ids).mean(axis=1, dtype=float), given)):
        return Inputs(Scaling(gain=np.array(line[:1]), offset=np.array(line[1:])))
    return None


def of_run(run: Run) -> Target | None:
    if run.task == "classification" or not (run.train and run.data):
        return None
    if run.task == "reconstruction":
        return inputs(run.train, run.model, run.data)
    if run.train.targets is not None:
        return number(run.train, run.data)
    last = [run.context.score(each.use, each) for each in run.scorings[-1:]]
    scores = (
        score.towards(run.task, usual, "")
        for score in last
        for usual in usual_numbers(run.data, run.trained_ids[run.trained_ids >= 0])
    )
    errors = [(s.mae, s.target) for s in scores if s.is_known and math.isfinite(s.mae)]
    return min(errors, key=lambda each: each[0])[1] if errors else None
