"""The columns that a table's inputs can be made from, and which of them made each input column."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lessongrader.course.datasets import DataSet
from lessongrader.evidence.scaling import Floats, Scaling, sources

FEWEST_ROWS = 10  # from which a scaling is worked out
_MOST_MISFITS = 0.25  # of the inputs that differ from their column's commonest value
_SAMPLE = 48


def tolerance(made: Any, scaled_source: Any) -> Any:
    """Float32 rounding, after scaling and before it, from the magnitudes at those two points."""
    return 2e-6 * made + 5e-7 * scaled_source + 1e-30


def nearest(values: NDArray[Any], wanted: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
    """The position of the nearest of the sorted `values`, and the distance to it."""
    above = np.searchsorted(values, wanted).clip(max=len(values) - 1)
    below = np.maximum(above - 1, 0)
    index = np.where(wanted - values[below] < values[above] - wanted, below, above)
    return index, np.abs(values[index] - wanted)


def row_keys(x: Floats) -> NDArray[Any]:
    """One sortable item for each row, equal for equal rows."""
    tidy = np.ascontiguousarray(np.where(np.isnan(x), np.inf, x) + 0.0)
    return tidy.view(f"V{tidy.itemsize * tidy.shape[1]}").ravel()


class Levels(NamedTuple):
    """A column by its distinct values. Gaps are one more level, the last."""

    values: Floats
    codes: NDArray[Any]
    counts: NDArray[Any]
    shares: Floats

    @classmethod
    def of(cls, column: Floats) -> "Levels":
        values, codes = np.unique(
            np.where(np.isfinite(column), column, np.inf), return_inverse=True
        )
        values = values[np.isfinite(values)].astype(np.float64)
        counts = np.bincount(codes, minlength=len(values) + 1)
        return cls(values, codes, counts, counts / len(column))


class Sources:
    """`evidence.scaling.sources` of a whole table. Each part is worked out on first use."""

    def __init__(self, data: DataSet) -> None:
        self._data = data
        self.rows, self.features = len(data.x), int(data.x.shape[1])
        self.count = 4 * self.features + 1
        self.categorical = set(data.categories)
        self._levels: dict[int, Levels] = {}

    @cached_property
    def values(self) -> Floats:
        return sources(self._data, np.arange(self.rows))

    def levels(self, source: int) -> Levels:
        if source not in self._levels:
            self._levels[source] = Levels.of(self.values[:, source])
        return self._levels[source]

    def feature_of(self, source: int) -> int:
        return source if source <= self.features else (source - 1) % self.features

    @cached_property
    def distinct_rows(self) -> tuple[NDArray[Any], NDArray[Any]]:
        """The first of each set of equal rows; and by id, how many such a row stands for."""
        keys = row_keys(self.values[:, : self.features + 1])
        _, first, counts = np.unique(keys, return_index=True, return_counts=True)
        return first, np.bincount(first, counts, self.rows)

    @cached_property
    def discrete(self) -> list[int]:
        """The features that could be encoded level by level."""
        return [
            feature
            for feature in range(self.features)
            if len(self.levels(feature).values)
            <= (self.rows // 3 if feature in self.categorical else 64)
        ]

    @cached_property
    def widest(self) -> int:
        """The most columns that inputs made from this table can have."""
        return self.count + sum(len(self.levels(each).counts) for each in self.discrete)


@dataclass(frozen=True)
class _Column:
    source: int
    gain: float
    offset: float
    fill: float
    lookup: Floats | None = None


def explain(
    x: Floats, ids: NDArray[Any], table: Sources, sure: NDArray[np.bool_]
) -> tuple[NDArray[np.bool_], Scaling]:
    """Which input columns are a function of one source column, and the scaling of those.

    An id may be negative or, unless `sure`, wrong. A few wrong ones are borne in any case: the
    columns of many values are fitted first, and the pairs that they contradict are dropped.
    """
    given = np.where(np.isfinite(x), x, np.nan).astype(np.float64)
    kept, found = ids >= 0, {}
    raw = table.values[ids]
    variety = [len(np.unique(column)) for column in given.T]
    for index in np.argsort(variety, kind="stable")[::-1]:
        column = given[:, index]
        if variety[index] == 1:
            found[index] = _Column(0, 0.0, column[0], column[0])
            continue
        for rows in (kept, kept & sure)[: 1 if sure[kept].all() else 2]:
            if rows.sum() < FEWEST_ROWS or len(np.unique(column[rows])) < 2:
                break
            pairs = np.flatnonzero(rows)
            if fitted := fit_affine(column[pairs], raw, pairs, index):
                found[index], misfits = fitted
                kept[pairs[misfits]] = False
                break
            if encoded := _encoded(column[pairs], ids[pairs], table):
                found[index] = encoded
                break
    columns = [found[index] for index in sorted(found)]
    scaling = Scaling(
        columns=tuple(column.source for column in columns),
        gain=np.array([column.gain for column in columns]),
        offset=np.array([column.offset for column in columns]),
        fills=np.array([column.fill for column in columns]),
        lookups={n: each.lookup for n, each in enumerate(columns) if each.lookup is not None},
    )
    return np.isin(np.arange(x.shape[1]), list(found)), scaling


def fit_affine(
    column: Floats, raw: Floats, pairs: NDArray[Any], likeliest: int
) -> tuple[_Column, NDArray[np.bool_]] | None:
    """The best affine map from one source, and the pairs that do not fit it."""
    values, first, counts = np.unique(column, return_index=True, return_counts=True)
    first = first[np.isfinite(values)]
    if len(first) < 2:
        return None
    allowed = _MOST_MISFITS * (len(column) - counts.max()) if len(first) > 2 else 0
    distinct = first[np.linspace(0, len(first) - 1, min(len(first), _SAMPLE)).astype(int)]
    sample = np.r_[distinct, : len(column) : max(1, len(column) // _SAMPLE)]
    best = None
    for candidates in (np.array([min(likeliest, raw.shape[1] - 1)]), np.arange(raw.shape[1])):
        lines = _lines(column[sample], raw[np.ix_(pairs[sample], candidates)], len(distinct))
        for place, gain, offset in lines:
            source = int(candidates[place])
            fitted = _refined(column, raw[pairs, source], _Column(source, gain, offset, np.nan))
            if fitted and fitted[1].sum() <= allowed:
                best, allowed = fitted, fitted[1].sum() - 1
            if allowed < 0:
                return best
    return best


def _lines(column: Floats, raw: Floats, distinct: int) -> list[tuple[int, float, float]]:
    """The lines through two of the first `distinct` points that fit most points, best first."""
    ends = np.array([[0, 1], [0.1, 0.9], [0.2, 1], [0, 0.8], [0.3, 0.7], [0.5, 1], [0, 0.5]])
    low, high = np.round(ends * (distinct - 1)).astype(int).T
    with np.errstate(all="ignore"):
        gain = (column[high] - column[low])[:, None] / (raw[high] - raw[low])
        offset = column[low, None] - gain * raw[low]
        scaled = gain[:, None] * raw
        close = 10 * tolerance(np.nanmax(np.abs(column)), np.abs(scaled))
        fits = np.abs(scaled + offset[:, None] - column[:, None]) <= close
    fitting = (fits & np.isfinite(scaled) & (gain != 0)[:, None]).sum(axis=1)
    trials = fitting.argmax(axis=0)
    shares = fitting.max(axis=0) / np.maximum(np.isfinite(raw).sum(axis=0), 1)
    best = [each for each in np.argsort(-shares, kind="stable")[:6] if shares[each] > 0.5]
    return [(each, gain[trials[each], each], offset[trials[each], each]) for each in best]


def _refined(column: Floats, raw: Floats, line: _Column) -> tuple[_Column, Any] | None:
    gaps, size = np.isnan(raw), np.nanmax(np.abs(column))
    gain, offset = line.gain, line.offset
    close = tolerance(size, np.abs(gain) * np.nanmax(np.abs(raw)))
    for slack in (10, 1):
        fits = np.abs(gain * raw + offset - column) <= slack * close
        if not (fits.any() and np.ptp(raw[fits])):
            return None
        centred = raw[fits] - raw[fits].mean()
        gain = centred @ (column[fits] - column[fits].mean()) / (centred @ centred)
        offset = column[fits].mean() - gain * raw[fits].mean()
    if (np.abs(raw - column)[fits] <= close).all():  # an encoder may need the very same numbers
        gain, offset = 1.0, 0.0
    filled = np.unique(column[gaps]) if gaps.any() else [np.nanmedian(column)]
    if len(filled) > 1:  # each gap was filled from the row's other values
        return None
    # A value that the map cannot take, such as the logarithm of 0, says nothing against it.
    return _Column(line.source, gain, offset, float(filled[0])), ~(fits | gaps | np.isnan(column))


def _encoded(column: Floats, ids: NDArray[Any], table: Sources) -> _Column | None:
    """The simplest table of levels, or mark of gaps, that gives every one of the values."""
    values, given = np.unique(column, return_inverse=True)
    found = []
    for feature in range(table.features):
        levels = table.levels(feature)
        codes = levels.codes[ids]
        is_gap = codes == len(levels.values)
        if len(values) == 2 and np.array_equal(is_gap, given == 1):
            return _Column(feature, 0.0, *values)
        if feature not in table.discrete:
            continue
        becomes = np.full(len(levels.counts), -1)
        becomes[codes] = given
        seen = becomes >= 0
        if 2 * seen.sum() <= len(ids) and np.array_equal(becomes[codes], given):
            usual = np.bincount(becomes[seen]).argmax()
            fill = values[becomes[-1] if seen[-1] else usual]
            others = np.flatnonzero((seen & (becomes != usual))[:-1])
            lookup = np.array([levels.values[others], values[becomes[others]]])
            simplicity = len(others), feature not in table.categorical, seen.sum()
            found.append((simplicity, _Column(feature, 0.0, values[usual], fill, lookup)))
    return min(found, key=lambda each: each[0])[1] if found else None
