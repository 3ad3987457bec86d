"""Finds rows among all of a course's data sets."""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lessongrader.course.datasets import DataSet, DataSets
from lessongrader.evidence.scaling import Floats, Scaling
from lessongrader.kernel.provenance.dense import DenseIndex
from lessongrader.kernel.provenance.found import Found, Ids
from lessongrader.kernel.provenance.images import ImageIndex, has_background, hash_words
from lessongrader.kernel.provenance.tables import TableIndex

_RECENT_SCALINGS = 4


class Match(NamedTuple):
    dataset: str | None
    ids: Ids  # for an input that is no row of the data set, a negative hash of its values
    # Inputs that equal several rows in all that the model was given: never evidence of a leak.
    ambiguous: NDArray[np.bool_]


def _hashes(x: Floats) -> NDArray[np.uint64]:
    return hash_words(np.ascontiguousarray(x, np.float32).view(np.uint32))


def anonymous_ids(x: Floats) -> Ids:
    """Negative ids that are equal for equal rows, so that splits of unknown data compare."""
    return ~(_hashes(x) >> np.uint64(33)).astype(np.int32)


def _index(data: DataSet) -> TableIndex | ImageIndex | DenseIndex:
    if data.is_table:
        return TableIndex(data)
    return ImageIndex(data) if has_background(data) else DenseIndex(data)


class Locator:
    """Built in the warm parent. What a run teaches it stays in that run's copy."""

    def __init__(self, datasets: DataSets) -> None:
        self.datasets = datasets
        self._indices = {name: _index(data) for name, data in datasets.items()}
        self._files = {
            name: data.spec.file.read_bytes()
            for name, data in datasets.items()
            if not (data.spec.keras or data.pictures)
        }
        self._spares = {name: data.split() for name, data in datasets.items() if data.spec.keras}
        self._offered = set(datasets)
        self._derived: dict[int, tuple[str, int, bool]] = {}
        self._recent: dict[str, list[Scaling]] = {name: [] for name in datasets}

    def hand_out(self, dataset: str) -> object:
        """A copy for the student. The first was made before the fork, so it costs no memory."""
        return self._spares.pop(dataset, None) or self.datasets[dataset].split()

    def is_file_of(self, dataset: str, path: Path) -> bool:
        return self._files.get(dataset) == path.read_bytes()

    def offer(self, file_names: Iterable[str]) -> None:
        """Says which files the run was given. What `keras.datasets` serves needs none."""
        given = set(file_names)
        self._offered = {
            name
            for name, data in self.datasets.items()
            if data.spec.keras or data.spec.file.name in given
        }

    def find(self, x: Floats) -> Match:
        name, (ids, ambiguous) = self._as_derived(x) or self._by_value(x)
        if (lost := ids < 0).any():
            ids[lost] = anonymous_ids(x[lost])
        return Match(name, ids, ambiguous)

    def _by_value(self, x: Floats) -> tuple[str | None, Found]:
        ids, ambiguous = np.full(len(x), -1, np.int32), np.zeros(len(x), bool)
        finite = np.isfinite(x.sum(axis=1))
        for name, index in self._indices.items():
            # Only a table has gaps of its own.
            rows = slice(None) if finite.all() or self.datasets[name].is_table else finite
            if name in self._offered and len(given := x[rows]) and (found := index.find(given)):
                ids[rows], ambiguous[rows] = found
                return name, Found(ids, ambiguous)
        return None, Found(ids, ambiguous)

    def _as_derived(self, x: Floats) -> tuple[str, Found] | None:
        if not self._derived or int(_hashes(x[:1])[0]) not in self._derived:
            return None
        noted = [self._derived.get(key, ("", -1, False)) for key in _hashes(x).tolist()]
        names, ids, ambiguous = zip(*noted, strict=True)
        if len(set(names)) > 1:
            return None
        return names[0], Found(np.array(ids, np.int32), np.array(ambiguous))

    def derive(self, made: Floats, source: Floats) -> None:
        """Notes that rows were made from others, in a way that their values may not show."""
        name, ids, ambiguous = self.find(source)
        for key, row, tied in zip(_hashes(made).tolist(), ids.tolist(), ambiguous, strict=True):
            if name and row >= 0:
                before = self._derived.get(key, (name, row, False))
                self._derived[key] = name, before[1], bool(tied or before[2] or before[1] != row)

    def scaling(self, dataset: str, x: Floats, ids: Ids, precision: float) -> Scaling | None:
        """A scaling that makes `x` from those rows, if there is one."""
        recent = self._recent[dataset]
        for scaling in recent:
            if self.explains(scaling, dataset, x, ids, precision):
                return scaling
        for scaling in self._indices[dataset].scalings(x, ids):
            if self.explains(scaling, dataset, x, ids, precision):
                recent[:] = [scaling, *recent][:_RECENT_SCALINGS]
                return scaling
        return None

    def explains(
        self, scaling: Scaling, dataset: str, x: Floats, ids: Ids, precision: float
    ) -> bool:
        few = slice(None, None, max(1, len(x) // 256))
        data = self.datasets[dataset]
        made = scaling.apply(data, ids[few])
        if made.shape != x[few].shape:
            return False
        if data.is_table:  # by the column's own size: a row or two may lie near its 0
            some = scaling.apply(data, np.r_[ids[few], : min(32, len(data.y))])
            size = np.abs(np.nan_to_num(some)).max(axis=0) + 1e-3
        else:
            size = np.abs(made).max(axis=1, keepdims=True)
        agrees = (np.abs(made - x[few]) <= precision * size) | np.isnan(made) & np.isnan(x[few])
        return bool(agrees.all(axis=1).mean() >= 0.98)  # an image may be taken for its near copy
