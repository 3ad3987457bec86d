"""Recognises windows of a time series, and lagged columns in any order.

A window's id is the last step whose target is among its inputs. A few windows are placed by the
shape of some consecutive values, which no gain or offset changes. That shows the column and the lag
of every input, and all windows are then looked up under that reading.
"""

from collections.abc import Iterator
from functools import cached_property
from itertools import product
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from lessongrader.course.datasets import DataSet
from lessongrader.evidence.scaling import Floats, Scaling, sources
from lessongrader.kernel.provenance.alignment import standardised
from lessongrader.kernel.provenance.found import Found, Ids
from lessongrader.kernel.provenance.from_scipy import kd_tree
from lessongrader.kernel.provenance.tables import TableIndex

_SHAPES = (8, 4)  # consecutive values by which a window is placed
_IN_ORDER = 16  # inputs, by which those in the order of time are placed
_TRIAL_ROWS = 96
_MOST_CHANNELS = 32
_FARTHEST_LAG = 400  # steps beyond the width of the inputs
_COMPARED = 24  # inputs of a window, by which it is looked up
_CLOSE = 1e-3  # standard deviations
_ROUGH = 0.15
_MOST_KNOWN = 8
_MOST_STARTS = 500


class _Reading:
    """One way in which inputs were made from the series."""

    def __init__(self, data: DataSet, explained: Floats, scaling: Scaling) -> None:
        self.width, self.scaling, self.is_whole = len(explained), scaling, bool(explained.all())
        count = int(explained.sum())
        few = np.unique(np.linspace(0, count - 1, _COMPARED).astype(int))
        self._inputs = np.flatnonzero(explained)[few]
        columns, lags = np.array(scaling.columns)[few], np.array(scaling.lags)[few]
        self._ids = np.arange(max(0, *lags), len(data.y) + min(0, *lags), dtype=np.int32)
        raw = sources(data, np.arange(len(data.y)))[self._ids[:, None] - lags, columns]
        made = np.nan_to_num(raw * scaling.gain[few] + scaling.offset[few])
        self._unit = made.std(axis=0) + 1e-30
        self._tree = kd_tree(made / self._unit)

    def find(self, x: Floats) -> Found:
        points = np.nan_to_num(x[:, self._inputs] / self._unit, posinf=0, neginf=0)
        starts = self._tree.query_ball_point(points[0], _CLOSE, p=np.inf) if len(x) > 1 else []
        for start in starts[:_MOST_STARTS]:  # their order tells equal windows apart
            made = self._tree.data[start : start + len(x)]
            if len(made) == len(x) and np.abs(made - points).max() <= _CLOSE:
                return Found(self._ids[start : start + len(x)].copy(), np.zeros(len(x), bool))
        distance, places = self._tree.query(points, k=2, p=np.inf, distance_upper_bound=_CLOSE)
        return Found(np.append(self._ids, np.int32(-1))[places[:, 0]], np.isfinite(distance[:, 1]))


class SeriesIndex:
    def __init__(self, data: DataSet) -> None:
        self._data, self._rows = data, TableIndex(data)
        self._known: list[_Reading] = []
        self._trees: dict[tuple[int, int], Any] = {}

    @cached_property
    def _values(self) -> Floats:
        """The features, then the target, then the features' de-skewed forms."""
        return np.nan_to_num(sources(self._data, np.arange(len(self._data.y))))

    def find(self, x: Floats) -> Found | None:
        """Inputs that are no windows may still be single rows."""
        for reading in self._readings(x):
            if reading.width == x.shape[1] and ((found := reading.find(x)).ids >= 0).mean() >= 0.5:
                self._known = [reading, *(r for r in self._known if r is not reading)][:_MOST_KNOWN]
                return found
        return self._rows.find(x)

    def scalings(self, x: Floats, ids: Ids) -> Iterator[Scaling]:
        yield from (reading.scaling for reading in self._known if reading.is_whole)
        yield from self._rows.scalings(x, ids)

    def _readings(self, x: Floats) -> Iterator[_Reading]:
        yield from list(self._known)
        x = x[np.isfinite(x).all(axis=1)].astype(np.float64)
        for trial, ids in self._placings(x) if min(len(x), len(self._values)) >= _IN_ORDER else ():
            reading = self._explain(trial, ids)
            # A window or two may have been placed at another of the same shape.
            if reading and not reading.is_whole and ((ids := reading.find(trial).ids) >= 0).any():
                reading = self._explain(trial[ids >= 0], ids[ids >= 0]) or reading
            if reading:
                yield reading

    def _placings(self, x: Floats) -> Iterator[tuple[Floats, Ids]]:
        """Some of the inputs, each with a step near its window."""
        features = self._data.x.shape[1]
        numeric = [c for c in range(features, -1, -1) if c not in self._data.categories]
        first = x[:_TRIAL_ROWS]
        for column in numeric:  # inputs in their order, down whose columns the series runs
            shapes = standardised(first[:_IN_ORDER, :_MOST_CHANNELS].T, 1)
            distance, starts = self._tree(column, _IN_ORDER).query(shapes)
            for start in starts[(distance < _CLOSE) & shapes.any(axis=1)][:1]:
                yield first, start + np.arange(len(first), dtype=np.int32)
        few = slice(None, None, max(1, len(x) // _TRIAL_ROWS))
        # Where each input was scaled by itself, standardising it nearly undoes that.
        for given, room, sizes in ((x, _CLOSE, _SHAPES), (standardised(x, 0), _ROUGH, _SHAPES[:1])):
            for size, column in product(sizes, numeric):
                for values in _runs(given[few], size):
                    shapes = standardised(values, 1)
                    distance, ids = self._tree(column, size).query(
                        shapes, distance_upper_bound=room
                    )
                    if (is_near := distance < room).mean() >= 0.5:
                        yield x[few][is_near], ids[is_near]

    def _tree(self, column: int, size: int) -> Any:
        if (column, size) not in self._trees:
            windows = sliding_window_view(self._values[:, column], size)
            self._trees[column, size] = kd_tree(standardised(windows, 1))
        return self._trees[column, size]

    def _explain(self, x: Floats, ids: Ids) -> _Reading | None:
        """Finds for each input the column and lag that it is an affine map of."""
        reach, last, label = (
            x.shape[1] + _FARTHEST_LAG,
            len(self._values) - 1,
            self._data.x.shape[1],
        )
        lags = np.arange(-reach, reach + 1)
        raw = self._values[(ids[:, None] - lags).clip(0, last)].reshape(len(ids), -1)
        best = np.abs(standardised(x, 0).T @ standardised(raw, 0)).argmax(axis=1)
        raw = raw[:, best]
        with np.errstate(all="ignore"):
            slopes = (x - np.roll(x, len(x) // 3, 0)) / (raw - np.roll(raw, len(x) // 3, 0))
        gain = np.nan_to_num(np.nanmedian(np.where(np.isfinite(slopes), slopes, np.nan), axis=0))
        offset = np.median(x - gain * raw, axis=0)
        agrees = np.abs(gain * raw + offset - x) < _CLOSE * x.std(axis=0)
        explained = (agrees.mean(axis=0) >= 0.75) & (gain != 0)
        places, columns = np.divmod(best[explained], self._values.shape[1])
        found = lags[places]
        if label not in columns and len(np.unique(found)) < 2:
            return None  # single rows
        latest = (found[columns == label] if label in columns else found).min()
        scaling = Scaling(
            columns=columns.tolist(),
            lags=(found - latest).tolist(),
            gain=gain[explained],
            offset=offset[explained],
        )
        return _Reading(self._data, explained, scaling)


def _runs(x: Floats, size: int) -> Iterator[Floats]:
    """Inputs that may be consecutive values of one column: at either end, in either direction."""
    for stride in range(1, min(_MOST_CHANNELS, x.shape[1] // size) + 1):
        if stride == 1 or x.shape[1] % stride == 0:
            for channel in range(stride):
                each = x[:, channel::stride]
                yield each[:, :size]
                if stride == 1:
                    yield from (each[:, -size:], each[:, :size][:, ::-1], each[:, -size:][:, ::-1])
