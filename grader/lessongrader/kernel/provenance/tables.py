"""Recognises the rows of a table, however its columns were chosen, encoded, filled and scaled.

An input is a row only if every column that comes from the table agrees with it. A table of few
distinct values can agree by chance, so a way of reading the inputs must prove itself first; until
it has, all that it matches is ambiguous.
"""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lessongrader.course.datasets import DataSet
from lessongrader.evidence.scaling import Floats, Scaling
from lessongrader.kernel.provenance.found import Found, Ids
from lessongrader.kernel.provenance.from_scipy import kd_tree
from lessongrader.kernel.provenance.mixed_columns import completed, many_coded
from lessongrader.kernel.provenance.pairing import pair
from lessongrader.kernel.provenance.table_columns import (
    FEWEST_ROWS,
    Sources,
    explain,
    nearest,
    row_keys,
    tolerance,
)

_MOST_SEARCHED = 2048  # inputs
_MOST_KNOWN = 16
_RARE = 0.02  # a chance of agreeing at which even a partial match is proof
_PROOF = 20  # inputs that a wrong reading would be expected to leave without a row
_GAP = 1e9  # in units of the tolerance, beyond every value


class _Layout:
    """One way in which inputs were made from the table."""

    def __init__(self, table: Sources, explained: NDArray[np.bool_], scaling: Scaling) -> None:
        self.explained, self.scaling, self._table = explained, scaling, table
        self.is_proved = False

    @cached_property
    def _made(self) -> Floats:
        return self.scaling.of_sources(self._table.values)

    @cached_property
    def _compared(self) -> NDArray[np.bool_]:
        """A column that was constant so far may yet come from any source."""
        return ~self.scaling.constant

    @cached_property
    def _close(self) -> Floats:
        raw = self._table.values[:, self.scaling.columns] * self.scaling.gain
        return tolerance(*(np.abs(np.nan_to_num(each)).max(axis=0) for each in (self._made, raw)))  # type: ignore[no-any-return]

    def _points(self, values: Floats) -> Floats:
        points = np.where(np.isfinite(values), values / self._close, _GAP)
        return points[:, self._compared].clip(-_GAP, _GAP)

    @cached_property
    def _index(self) -> tuple[Any, Ids, NDArray[np.bool_]]:
        """The distinct rows: their tree, the first id of each, and whether it has copies."""
        points = self._points(self._made)
        _, first, counts = np.unique(row_keys(points), return_index=True, return_counts=True)
        tree = kd_tree(points[first], balanced_tree=False)
        return tree, np.append(first, -1).astype(np.int32), np.append(counts > 1, False)

    def match(self, x: Floats) -> Found:
        tree, ids, has_copies = self._index
        points = self._points(x[:, self.explained])
        distance, places = tree.query(points, k=2, p=np.inf, distance_upper_bound=2)
        places = np.where(distance[:, 0] <= 1, places[:, 0], -1)
        return Found(ids[places], has_copies[places] | (places >= 0) & np.isfinite(distance[:, 1]))

    @cached_property
    def chance(self) -> float:
        """How often an input with values like the table's would agree with some row."""
        table, columns = self._table, self.scaling.columns or ()
        rows = np.random.default_rng(0).integers(table.rows, size=(512, table.features + 1))
        features = [table.feature_of(source) for source in columns]
        mixed = self._points(np.take_along_axis(self._made, rows[:, features], axis=0))
        distance = self._index[0].query(mixed, p=np.inf, distance_upper_bound=1)[0]
        chance = float(np.isfinite(distance).mean())
        if chance < _RARE:
            return chance
        # Those inputs took their values from the table, which is luck unless they lie on a grid.
        on_grid = []
        for column in self._points(self._made).T:
            values = np.unique(column[column < _GAP])
            steps = nearest(values, 2 * values[1:-1] - values[2:])[1]
            on_grid.append((steps <= 1).mean() if len(values) > 24 else 1.0)
        return chance if min(on_grid) >= _RARE / 2 else float(min(on_grid))

    def accepts(self, x: Floats, found: Found) -> bool:
        """Whether the match is more than chance. Notes it if this match is proof."""
        hits = found.ids >= 0
        if not hits.any():
            return False
        share = hits[hits | np.isfinite(x).all(axis=1)].mean()
        if self.is_proved and share > 0.9:
            return True
        if share < 0.5 or (share < 1 and self.chance >= _RARE):
            return False
        single = len(np.unique(found.ids[hits & ~found.ambiguous]))
        # Rows that occur once are about as common as values that do not occur (Good-Turing).
        expected_misses = min(single, len(x) * (1 - self.chance))
        self.is_proved |= self.chance < _RARE or expected_misses >= _PROOF
        return True

    def is_credible(self, x: Floats, found: Found) -> bool:
        """The further test for a layout that a search picked from very many."""
        if len(np.unique(found.ids[found.ids >= 0])) < FEWEST_ROWS:
            return False
        if self.chance < _RARE:
            return True
        made = np.nan_to_num(self._made)
        given = np.nan_to_num(x[:, self.explained], posinf=0, neginf=0)
        error = 5 * made.std(axis=0) / np.sqrt(len(x)) + self._close
        is_sample = (np.abs(given.mean(axis=0, dtype=float) - made.mean(axis=0)) <= error).all()
        return bool(is_sample and (self.is_proved or self.explained.all()))


class TableIndex:
    def __init__(self, data: DataSet) -> None:
        self._table = table = Sources(data)
        ones = np.ones(table.features)
        raw = Scaling(columns=tuple(range(table.features)), gain=ones, offset=0 * ones)
        self._raw = _Layout(table, ones > 0, raw)
        self._learnt: list[_Layout] = []

    def find(self, x: Floats) -> Found | None:
        """None if hardly any input is a row of the table."""
        if x.shape[1] > self._table.count and x.shape[1] > self._table.widest:
            return None
        best: tuple[float, _Layout, Found] | None = None
        for layout, found in self._candidates(x):
            if not best or (found.ids >= 0).mean() > best[0]:
                best = (found.ids >= 0).mean(), layout, found
            if ((found.ids >= 0) | ~np.isfinite(x).all(axis=1)).all():
                break
        if not best:
            return None
        _, layout, (ids, ambiguous) = best
        if layout is not self._raw:
            others = (each for each in self._learnt if each is not layout)
            self._learnt = [layout, *others][:_MOST_KNOWN]
        return Found(ids, ambiguous if layout.is_proved else ids >= 0)

    def scalings(self, x: Floats, ids: Ids) -> Iterator[Scaling]:
        known = [each.scaling for each in (self._raw, *self._learnt) if each.explained.all()]
        yield from (each for each in known if not many_coded(each))
        explained, scaling = explain(x, ids, self._table, ids >= 0)
        if len(x) >= FEWEST_ROWS:
            yield from filter(None, [completed(x, ids, self._table, explained, scaling)])
        yield from filter(many_coded, known)

    def _candidates(self, x: Floats) -> Iterator[tuple[_Layout, Found]]:
        for layout in (*self._learnt, self._raw):
            if len(layout.explained) == x.shape[1] and layout.accepts(x, found := layout.match(x)):
                yield layout, found
        if len(x) < FEWEST_ROWS:
            return
        for in_order in (True, False)[x.shape[1] != self._table.features :]:
            if searched := self._search(x, in_order):
                yield searched

    def _search(self, x: Floats, in_order: bool) -> tuple[_Layout, Found] | None:
        chosen = slice(None, None, -(-len(x) // _MOST_SEARCHED))
        if not (pairs := pair(x[chosen], self._table, in_order)):
            return None
        ids, sure = np.full(len(x), -1), np.zeros(len(x), bool)
        ids[chosen], sure[chosen] = pairs
        layout = None
        # The columns explained so far pair more inputs, which may explain more columns.
        while not (layout and layout.explained.all()):
            explained, scaling = explain(x, ids, self._table, sure)
            if scaling.constant.all() or (layout and explained.sum() <= layout.explained.sum()):
                break
            layout = _Layout(self._table, explained, scaling)
            ids, ambiguous = found = layout.match(x)
            sure = ~ambiguous
        # With columns left over, the search in any order may explain more.
        if not layout or (in_order and not layout.explained.all()):
            return None
        return (
            (layout, found) if layout.accepts(x, found) and layout.is_credible(x, found) else None
        )
