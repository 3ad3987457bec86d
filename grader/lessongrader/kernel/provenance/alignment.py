"""Pairs inputs with raw rows when each column was scaled by a positive affine map.

A large share of a data set has about the means and deviations of the whole. That gives rough maps,
under which most inputs lie nearest to their own row; the best pairs then give better maps.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from lessongrader.evidence.scaling import Floats

_MOST_ROWS = 512
_MOST_COLUMNS = 96
_ROUNDS = 12
_EXACT = 1e-3  # of a column's deviation
_BLOCK = 64  # rows whose distances to all the others are held at once


def standardised(values: Floats, axis: int) -> Floats:
    centred = values - values.mean(axis=axis, keepdims=True, dtype=np.float64)
    deviation = centred.std(axis=axis, keepdims=True)
    return centred / np.where(deviation > 0, deviation, 1)  # type: ignore[no-any-return]


def align(x: Floats, raw: NDArray[Any]) -> NDArray[Any] | None:
    """For each input its row of `raw`, or -1 where that was not sought or found."""
    chosen = np.unique(np.linspace(0, len(x) - 1, _MOST_ROWS).astype(int))
    varying = np.flatnonzero(np.ptp(x[chosen], axis=0) > 0)
    if x.shape[1] != raw.shape[1] or not len(varying):
        return None
    columns = varying[np.unique(np.linspace(0, len(varying) - 1, _MOST_COLUMNS).astype(int))]
    rows = standardised(raw[:, columns].astype(np.float64), 0)
    given = standardised(x[:, columns].astype(np.float64), 0)[chosen]
    lengths, before = (rows * rows).sum(axis=1) / 2, None
    for _ in range(_ROUNDS):
        blocks = np.split(given, range(_BLOCK, len(given), _BLOCK))
        nearest = np.concatenate([(block @ rows.T - lengths).argmax(axis=1) for block in blocks])
        miss = np.abs(given - rows[nearest]).max(axis=1)
        if (miss < _EXACT).mean() >= 0.5:
            ids = np.full(len(x), -1)
            ids[chosen] = np.where(miss < _EXACT, nearest, -1)
            return ids
        best = miss <= np.quantile(miss, 0.75)
        if np.array_equal(before, before := np.where(best, nearest, -1)):  # type: ignore[arg-type]
            break
        given = _mapped(given, given[best], rows[nearest[best]])
    return None


def _mapped(values: Floats, start: Floats, goal: Floats) -> Floats:
    """`values` through each column's line of least squares from `start` to `goal`."""
    centred = start - start.mean(axis=0)
    variance = (centred * centred).sum(axis=0)
    slope = (centred * goal).sum(axis=0)
    gain = np.divide(slope, variance, out=np.ones_like(slope), where=variance > 1e-12)
    return (values - start.mean(axis=0)) * gain + goal.mean(axis=0)  # type: ignore[no-any-return]
