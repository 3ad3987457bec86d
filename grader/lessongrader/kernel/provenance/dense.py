"""Recognises arrays that have no background to go by: photographs, signals, tokens.

A few inputs are paired with rows by what scaling leaves unchanged. The pairs give the scaling, and
every input is then looked up among sketches of the whole data set under that scaling.
"""

from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lessongrader.course.datasets import DataSet
from lessongrader.evidence.scaling import Floats, Scaling, sources
from lessongrader.kernel.provenance.alignment import align, standardised
from lessongrader.kernel.provenance.found import Found, Ids
from lessongrader.kernel.provenance.from_scipy import kd_tree
from lessongrader.kernel.provenance.images import array_scalings

_SKETCH = 12  # random projections of a row
_CLOSE = 2e-3  # between sketches of values of size 1: float16 rounding, with room to spare
_CHUNK = 1024
_TRIAL_ROWS = 512
_FEWEST_TO_ALIGN = 24
_MOST_KNOWN = 8


class _Sketches:
    """Finds rows that are equal, up to rounding, to what `made` gives for some id."""

    def __init__(self, count: int, made: Callable[[NDArray[Any]], Floats]) -> None:
        size = np.abs(made(np.arange(0, count, max(1, count // _CHUNK)))).max(axis=0)
        size = np.maximum(size, 1e-3 * size.max() + 1e-30) * np.sqrt(len(size))
        self._basis = np.random.default_rng(0).normal(size=(len(size), _SKETCH)) / size[:, None]
        chunks = np.split(np.arange(count), range(_CHUNK, count, _CHUNK))
        self._tree = kd_tree(np.concatenate([made(ids) @ self._basis for ids in chunks]))

    def find(self, x: Floats) -> Found:
        distance, ids = self._tree.query(x @ self._basis, k=2, distance_upper_bound=_CLOSE)
        near = np.isfinite(distance)
        is_tie = near[:, 1] & (distance[:, 1] <= 2 * distance[:, 0] + 1e-6)
        return Found(np.where(near[:, 0], ids[:, 0], -1).astype(np.int32), is_tie)


class DenseIndex:
    def __init__(self, data: DataSet) -> None:
        self._data, self._raw = data, data.x.reshape(len(data.x), -1)
        self._known: list[tuple[Scaling, _Sketches]] = []

    def find(self, x: Floats) -> Found | None:
        """None if hardly any input is a row of the set."""
        if x.shape[1] != self._raw.shape[1]:
            return None
        for _, sketches in self._known:
            if ((found := sketches.find(x)).ids >= 0).mean() >= 0.5:
                return found
        for given, rows in self._pairings(x):
            for scaling in array_scalings(self._data, given, rows):
                miss = np.abs(scaling.apply(self._data, rows) - given).max(axis=1)
                if (miss <= _CLOSE * np.abs(given).max(axis=1)).mean() < 0.9:
                    continue
                sketches = self._under(scaling)
                if ((found := sketches.find(x)).ids >= 0).mean() >= 0.25:
                    self._known = [(scaling, sketches), *self._known][:_MOST_KNOWN]
                    return found
        return None

    def scalings(self, x: Floats, ids: Ids) -> Iterator[Scaling]:
        yield from (scaling for scaling, _ in self._known)
        yield from array_scalings(self._data, x, ids)

    def _under(self, scaling: Scaling) -> _Sketches:
        return _Sketches(len(self._raw), lambda ids: scaling.apply(self._data, ids))

    @cached_property
    def _shapes(self) -> _Sketches:
        return _Sketches(len(self._raw), lambda ids: standardised(sources(self._data, ids), 1))

    def _pairings(self, x: Floats) -> Iterator[tuple[Floats, Ids]]:
        """Inputs with their likely ids: first if each row has one gain, then if each column has."""
        trial = x[:: max(1, len(x) // _TRIAL_ROWS)]
        ids = self._shapes.find(standardised(trial, 1)).ids
        if (ids >= 0).mean() >= 0.25:
            yield trial[ids >= 0], ids[ids >= 0]
        if len(x) >= _FEWEST_TO_ALIGN and (aligned := align(x, self._raw)) is not None:
            yield x[aligned >= 0], aligned[aligned >= 0]
