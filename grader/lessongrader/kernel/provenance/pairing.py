"""Pairs inputs with rows of a table when nothing is known of how its columns were prepared.

The distinct values of an input column allow a few readings: some source column under some affine
map, or an encoding of some categories. A beam search then takes column after column, and keeps the
readings under which the inputs are likeliest as a sample of the table's rows. It ends when nearly
every input has one row left. The pairs are a proposal, which the caller must verify.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import permutations
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lessongrader.evidence.scaling import Floats
from lessongrader.kernel.provenance.table_columns import (
    Levels,
    Sources,
    nearest,
    row_keys,
    tolerance,
)

_BEAM = 6
_READINGS = 8  # that are tried for each column
_MOST_ENDS = 400  # source values that are tried as an input column's least, and as its greatest
_PROBES = 16
_MOST_LOST = 0.25  # share of the inputs that may be left with no row
_PATIENCE = 12  # columns with no reading, after which the inputs count as other data
# Costs, in nats: of an input with no row, and of spelling out a value that no source explains.
_LOST = 30.0
_VALUE = 10.0


class Pairs(NamedTuple):
    ids: NDArray[Any]  # -1 where no row is left
    sure: NDArray[np.bool_]  # only one row is left


class _Reading(NamedTuple):
    cost: float
    source: int
    becomes: NDArray[Any]  # for each level of the source its level of the input, or -1


@dataclass(frozen=True)
class _State:
    """Inputs and rows that agree in the columns read so far are in one group."""

    rows: NDArray[Any]
    row_groups: NDArray[Any]
    input_groups: NDArray[Any]
    skipped: float = 0.0  # the cost of the columns that were left unexplained

    def read(self, of_rows: NDArray[Any], given: Levels) -> "_State":
        base = len(given.counts) + 1
        keys, groups = np.unique(self.input_groups * base + given.codes, return_inverse=True)
        place, miss = nearest(keys, self.row_groups * base + of_rows)
        return _State(self.rows[miss == 0], place[miss == 0], groups, self.skipped)

    def sizes(self, weights: NDArray[Any] | None = None) -> NDArray[Any]:
        """For each input, how many rows it may be."""
        return np.bincount(self.row_groups, weights, len(self.input_groups)).take(self.input_groups)

    @cached_property
    def left(self) -> NDArray[Any]:
        return self.sizes()

    def cost(self, copies: NDArray[Any], total: int) -> float:
        shares = self.sizes(copies[self.rows]) / total
        return self.skipped + float(_surprise(shares, np.log(total) + _LOST).sum())


def pair(x: Floats, sources: Sources, in_order: bool) -> Pairs | None:
    """`in_order` reads each column only as the source at the same position."""
    rows, copies = sources.distinct_rows
    beam = [_State(rows, np.zeros(len(rows), int), np.zeros(len(x), int))]
    variety = (np.diff(np.sort(x, axis=0), axis=0) > 0).sum(axis=0)
    distinct = len(np.unique(row_keys(x)))
    for step, index in enumerate(np.argsort(-variety, kind="stable")[: np.count_nonzero(variety)]):
        given = Levels.of(x[:, index])
        candidates = [index] if in_order else range(sources.count)
        readings = _readings(given, distinct, sources, candidates)
        skipping = _VALUE * (len(given.values) - 1.5) - given.counts @ np.log(given.shares + 1e-30)
        states = [
            state.read(reading.becomes[sources.levels(reading.source).codes[state.rows]], given)
            for state in beam
            for reading in readings
        ]
        states = [state for state in states if (state.left == 0).mean() <= _MOST_LOST]
        states += [replace(state, skipped=state.skipped + skipping) for state in beam]
        beam = sorted(states, key=lambda state: state.cost(copies, sources.rows))[:_BEAM]
        is_other_data = step >= _PATIENCE and not beam[0].input_groups.any()
        if is_other_data or (beam[0].left > 1).mean() <= 0.05:
            break
    best = beam[0]
    if not best.input_groups.any():
        return None
    ids = np.full(len(x), -1)
    ids[best.row_groups] = best.rows
    return Pairs(ids[best.input_groups], best.left == 1)


def _surprise(shares: NDArray[Any], at_zero: float) -> Floats:
    return np.where(shares > 0, -np.log(np.maximum(shares, 1e-300)), at_zero)


def _readings(
    given: Levels, distinct: int, sources: Sources, candidates: Iterable[int]
) -> list[_Reading]:
    """The likeliest, for a column of `distinct` different inputs."""
    found = []
    for source in candidates:
        levels = sources.levels(source)
        is_plain = source <= sources.features
        maps = list(_recodings(given, levels)) if source in sources.categorical else []
        if len(given.values) == 2:
            maps += _indicators(given, levels) if is_plain else ()
        elif is_plain or len(levels.values) > 2:
            maps += _affine(given, distinct, levels)
        for becomes in maps:
            if reading := _reading(given, levels, source, becomes):
                found.append(reading)
    return sorted(found, key=lambda reading: reading.cost)[:_READINGS]


def _reading(given: Levels, levels: Levels, source: int, becomes: NDArray[Any]) -> _Reading | None:
    """The source's gaps are taken for the input's value that is most in excess."""
    shares = np.bincount(becomes[:-1] + 1, levels.shares[:-1], len(given.counts) + 1)[1:]
    if becomes[-1] < 0:
        becomes[-1] = np.argmax(given.shares - shares)
    shares[becomes[-1]] += levels.shares[-1]
    if given.shares[shares == 0].sum() > _MOST_LOST / 2:
        return None
    return _Reading(float(given.counts @ _surprise(shares, _LOST)), source, becomes)


def _indicators(given: Levels, levels: Levels) -> Iterator[NDArray[Any]]:
    """One-hot columns: the greater value marks one level, or the gaps."""
    gap = len(levels.values)
    hot = np.arange(gap + 1) if gap <= len(levels.codes) // 3 else np.array([gap])
    hot = hot[levels.counts[hot] > 0]
    for level in hot[np.argsort(np.abs(levels.shares[hot] - given.shares[1]))[:3]]:
        becomes = np.append(np.zeros(gap, int), -1)
        becomes[level] = 1
        yield becomes


def _recodings(given: Levels, levels: Levels) -> Iterator[NDArray[Any]]:
    """Categories numbered in an order of the student's own."""
    count = len(levels.values)
    if 2 < count == len(given.values) <= 4:
        yield from (np.array([*order, -1]) for order in permutations(range(count)))
    elif 2 < len(given.values) <= count:
        becomes = np.full(count + 1, -1)
        commonest = np.argsort(-given.counts[:-1])
        becomes[np.argsort(-levels.counts[:-1])[: len(commonest)]] = commonest
        yield becomes


def _affine(given: Levels, distinct: int, levels: Levels) -> Iterator[NDArray[Any]]:
    """The least and greatest inputs come from values near the ends of the source. Each such pair
    fixes a map, and few maps take the other inputs to source values too."""
    has_gaps = bool(levels.counts[-1])
    values, shares = levels.values, levels.shares[:-1]
    expected = (1 - (1 - shares) ** distinct).sum()  # distinct values in a sample of this size
    if len(values) < 2 or not expected / 3 <= len(given.values) <= 1.2 * len(values) + has_gaps:
        return
    below, above = (
        np.clip(np.searchsorted(each.cumsum(), 14 / distinct), 24, _MOST_ENDS)
        for each in (shares, shares[::-1])
    )
    lows, highs = (grid.ravel() for grid in np.meshgrid(values[:below], values[-above:]))
    lows, highs = lows[lows < highs], highs[lows < highs]
    # A filled gap may lie beyond either end.
    for first, last in ((0, -1), (1, -1), (0, -2))[: 3 if has_gaps else 1]:
        start, span = given.values[first], given.values[last] - given.values[first]
        share = (given.values - start) / span
        low, width = lows, highs - lows
        close = tolerance(np.abs(given.values).max() * np.ptp(values) / span, np.abs(values).max())
        misses = np.zeros(len(low), int)
        for probe in share[np.unique(np.linspace(1, len(share) - 2, _PROBES).astype(int))][::-1]:
            misses += nearest(values, low + probe * width)[1] > close
            low, width, misses = low[misses < 2], width[misses < 2], misses[misses < 2]
            if not len(low):
                break
        few = slice(None, None, max(1, len(share) // 128))
        place, miss = nearest(values, low[:, None] + share[few] * width[:, None])
        # Where values lie dense any map hits some, but only the true one hits them dead on.
        cost = np.where(miss <= close, np.log((miss / close + 0.01) / shares[place]), _LOST)
        for best in np.argsort(cost @ given.counts[:-1][few])[:3]:
            place, miss = nearest(low[best] + share * width[best], values)
            yield np.append(np.where(miss <= close, place, -1), -1)
