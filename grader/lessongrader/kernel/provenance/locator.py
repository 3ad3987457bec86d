"""Finds rows among all of a course's data sets."""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lessongrader.course.datasets import DataSet, DataSets
from lessongrader.evidence.scaling import Floats, Scaling
from lessongrader.kernel.provenance.dense import DenseIndex
from lessongrader.kernel.provenance.images import Ids, ImageIndex, has_background, hash_words
from lessongrader.kernel.provenance.tables import TableIndex

_RECENT_SCALINGS = 4


class Match(NamedTuple):
    dataset: str | None
    ids: Ids  # for an input that is no row of the data set, a negative hash of its values
    # Inputs that equal several rows in all that the model was given: never evidence of a leak.
    ambiguous: NDArray[np.bool_]


def anonymous_ids(x: Floats) -> Ids:
    """Negative ids that are equal for equal rows, so that splits of unknown data compare."""
    words = np.ascontiguousarray(x, np.float32).view(np.uint32)
    return ~(hash_words(words) >> np.uint64(33)).astype(np.int32)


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
            if not data.spec.keras
        }
        self._spares = {name: data.split() for name, data in datasets.items() if data.spec.keras}
        self._offered = set(datasets)
        self._derived: dict[int, tuple[str, int]] = {}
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
        ambiguous = np.zeros(len(x), bool)
        for name, index in self._indices.items():
            if name in self._offered and (ids := index.find(x)) is not None:
                lost = ids < 0
                if lost.any():
                    ids[lost] = anonymous_ids(x[lost])
                return Match(name, ids, ambiguous)
        ids = anonymous_ids(x)
        if self._derived and all(key in self._derived for key in ids.tolist()):
            names, rows = zip(*map(self._derived.__getitem__, ids.tolist()), strict=True)
            return Match(names[0], np.array(rows, np.int32), ambiguous)
        return Match(None, ids, ambiguous)

    def derive(self, made: Floats, source: Floats) -> None:
        """Notes that rows were made from others by a transformation too wild to be recognised."""
        name, ids, _ = self.find(source)
        if name:
            pairs = zip(anonymous_ids(made).tolist(), ids.tolist(), strict=True)
            self._derived.update({key: (name, row) for key, row in pairs if row >= 0})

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
            size = np.abs(scaling.apply(data, np.r_[ids[few], : min(32, len(data.y))])).max(axis=0)
        else:
            size = np.abs(made).max(axis=1, keepdims=True)
        right = (np.abs(made - x[few]) <= precision * size).all(axis=1)
        return bool(right.mean() >= 0.98)  # an image may have been taken for its near twin
