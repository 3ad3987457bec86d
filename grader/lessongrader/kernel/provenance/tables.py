"""Recognises the rows of a table, however each column was scaled.

A column with many distinct values is the anchor. Its least and greatest input must come from values
near the ends of some raw column; each such pair fixes a scaling, and only the true one maps the
other inputs onto raw values too. That names the rows, and the other columns follow from them.
Without such a column, the inputs must be all the features, in the table's order.
"""

from collections.abc import Iterator
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from lessongrader.course.datasets import DataSet
from lessongrader.evidence.scaling import Floats, Scaling, sources
from lessongrader.kernel.provenance.alignment import align
from lessongrader.kernel.provenance.images import Ids, line_through

_FEWEST_ROWS = 24  # for a search; smaller sets are found under a scaling that was seen before
_MOST_ENDS = 400
_CLOSE = 2e-6  # of a column's magnitude: float32 rounding, with room to spare


class TableIndex:
    def __init__(self, data: DataSet) -> None:
        self._sources = sources(data, np.arange(len(data.y)))
        self._width = data.x[0].size
        distinct = [np.unique(column, return_index=True) for column in self._sources.T]
        self._anchors = [pair for pair in distinct if len(pair[0]) > len(data.y) // 2]
        raw = Scaling(columns=tuple(range(self._width)), gain=np.ones(1), offset=np.zeros(1))
        self._known = [raw]

    def find(self, x: Floats) -> Ids | None:
        """Ids, with -1 for rows that are not in the table; None if hardly any is."""
        if x.shape[1] > 4 * self._width + 1 or not np.isfinite(x).all():
            return None
        for scaling in self._known:
            if (
                len(scaling.columns or ()) == x.shape[1]
                and (ids := self._match(x, scaling)) is not None
            ):
                return ids
        if len(x) < _FEWEST_ROWS:
            return None
        if (rough := self._by_anchor(x)) is None:
            rough = align(x, self._sources[:, : self._width])
        if rough is None:
            return None
        explained, scaling = self._explain(x[rough >= 0], rough[rough >= 0])
        if explained.all():
            self._known.insert(0, scaling)
        return self._match(x[:, explained], scaling) if explained.any() else None

    def scalings(self, x: Floats, ids: Ids) -> Iterator[Scaling]:
        yield from self._known
        if len(x) >= _FEWEST_ROWS:
            explained, scaling = self._explain(x, ids)
            if explained.all():
                yield scaling

    def _match(self, x: Floats, scaling: Scaling) -> Ids | None:
        table = self._sources[:, scaling.columns] * scaling.gain + scaling.offset
        size = np.abs(table).max(axis=0) + 1e-30
        distance, ids = KDTree(table / size).query(x / size, p=np.inf)
        close = distance < 10 * _CLOSE
        return np.where(close, ids, -1).astype(np.int32) if close.mean() >= 0.5 else None

    def _by_anchor(self, x: Floats) -> NDArray[Any] | None:
        columns = sorted(x.T.astype(np.float64), key=lambda column: -len(np.unique(column)))
        for column, (values, rows) in product(columns[: self._width], self._anchors):
            given = np.unique(column)
            if not _FEWEST_ROWS // 2 <= len(given) <= len(values):
                continue
            ends = min(_MOST_ENDS, 14 * len(values) // len(given), len(values) // 2)
            low, high = (grid.ravel() for grid in np.meshgrid(values[:ends], values[-ends:]))
            share = (column - given[0]) / (given[-1] - given[0])
            tolerance = _CLOSE * np.abs(values).max()
            for probe in np.unique(share)[1 : -1 : max(1, len(given) // 12)]:
                fits = _nearest(values, low + probe * (high - low))[1] < tolerance
                low, high = low[fits], high[fits]
            for start, end in zip(low, high, strict=True):
                index, miss = _nearest(values, start + share * (end - start))
                if (miss < tolerance).mean() > 0.9:
                    return np.where(miss < tolerance, rows[index], -1)
        return None

    def _explain(self, x: Floats, ids: NDArray[Any]) -> tuple[NDArray[np.bool_], Scaling]:
        """Which input columns are a scaled source column, and the scaling of those."""
        raw = self._sources[ids]
        ranks = np.argsort(raw, axis=0)
        third = len(ids) // 3
        found = {}
        for index, column in enumerate(x.T.astype(np.float64)):
            for source in range(raw.shape[1]):
                # Rows that share the anchor's value may be mixed up, so the fit must bear a few.
                low, high = ranks[:third, source], ranks[-third:, source]
                run = raw[high, source] - raw[low, source]
                if not run.any():
                    continue
                gain = np.median((column[high] - column[low])[run > 0] / run[run > 0])
                rest = column - gain * raw[:, source]
                good = np.abs(rest - np.median(rest)) <= 100 * _CLOSE * np.abs(column).max()
                if gain and good.mean() > 0.8:
                    found[index] = (
                        source,
                        *line_through(raw[good, source, None], column[good, None]),
                    )
                    break
        columns, gains, offsets = zip(*found.values(), strict=True) if found else ((), (), ())
        scaling = Scaling(columns=columns, gain=np.ravel(gains), offset=np.ravel(offsets))
        return np.isin(np.arange(x.shape[1]), list(found)), scaling


def _nearest(values: Floats, wanted: Floats) -> tuple[NDArray[Any], Floats]:
    above = np.searchsorted(values, wanted).clip(1, len(values) - 1)
    index = above - (wanted - values[above - 1] < values[above] - wanted)
    return index, np.abs(values[index] - wanted)
