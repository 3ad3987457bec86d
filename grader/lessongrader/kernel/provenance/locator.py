"""Finds rows among all of a course's data sets."""

from collections.abc import Iterable, Iterator
from pathlib import Path, PurePath
from typing import Any

import numpy as np

from lessongrader.course.datasets import DataSet, DataSets
from lessongrader.evidence.scaling import Floats, Scaling
from lessongrader.kernel.provenance.dense import DenseIndex
from lessongrader.kernel.provenance.dictionaries import find_tokens, students_values
from lessongrader.kernel.provenance.found import Found, Ids, Match
from lessongrader.kernel.provenance.from_scipy import is_sparse
from lessongrader.kernel.provenance.images import ImageIndex, has_background
from lessongrader.kernel.provenance.lineage import Lineage, keys
from lessongrader.kernel.provenance.resized import ResizedIndex, image_shape
from lessongrader.kernel.provenance.series import SeriesIndex
from lessongrader.kernel.provenance.strings import FileIndex, TextIndex, as_strings
from lessongrader.kernel.provenance.tables import TableIndex
from lessongrader.kernel.provenance.unmatched import Matches, Sample, SourceSearch

_RECENT_SCALINGS = 4
_APPROXIMATE = 0.02  # of an image's range, on average, by which an inexact replay may miss


def _index(data: DataSet) -> SeriesIndex | TableIndex | ImageIndex | DenseIndex:
    if data.is_table:
        return SeriesIndex(data) if data.spec.series else TableIndex(data)
    return ImageIndex(data) if has_background(data) else DenseIndex(data)


class Locator:
    """Built in the warm parent. What a run teaches it stays in that run's copy.

    Inputs are an array with a row for each example: of numbers in any shape, or of strings.
    """

    def __init__(self, datasets: DataSets) -> None:
        self.datasets = datasets
        self._indices = {name: _index(data) for name, data in datasets.items() if not data.is_text}
        self._resized = {n: ResizedIndex(data) for n, data in datasets.items() if data.is_images}
        self._strings = {
            name: TextIndex(data) if data.is_text else FileIndex(data)
            for name, data in datasets.items()
            if data.is_text or data.pictures
        }
        self._files = {
            name: data.spec.file.read_bytes()
            for name, data in datasets.items()
            if not (data.spec.keras or data.pictures)
        }
        self._spares = {name: data.split() for name, data in datasets.items() if data.spec.keras}
        self._offered = set(datasets)
        self._lineage = Lineage(self._by_value)
        self._source_search = SourceSearch()
        self._recent: dict[str, list[Scaling]] = {name: [] for name in datasets}

    def hand_out(self, dataset: str) -> object:
        """A copy for the student. The first was made before the fork, so it costs no memory."""
        return self._spares.pop(dataset, None) or self.datasets[dataset].split()

    def is_file_of(self, dataset: str, path: Path) -> bool:
        return self._files.get(dataset) == path.read_bytes()

    def offer(self, file_names: Iterable[str]) -> None:
        """Says which files the run was given. What `keras.datasets` serves needs none."""
        given = {PurePath(name).name for name in file_names}
        self._offered = {
            name
            for name, data in self.datasets.items()
            if data.spec.keras
            or (data.pictures[0].path if data.pictures else data.spec.file).name in given
        }

    @property
    def offered(self) -> DataSets:
        return {name: data for name, data in self.datasets.items() if name in self._offered}

    def find(self, x: Any) -> Match:
        origins = self._lineage.origins(x) or []
        name = next((origin.dataset for origin in origins if origin), None)
        if name is None:
            name, ids, ambiguous = self._by_value(x)
        else:
            known = [each if each and each.dataset == name else None for each in origins]
            ids = np.array([each.row if each else -1 for each in known], np.int32)
            ambiguous = np.array([bool(each and each.ambiguous) for each in known])
            if (lost := ids < 0).any() and (rest := self._by_value(x[lost])).dataset == name:
                ids[lost], ambiguous[lost] = rest.ids, rest.ambiguous
        if (lost := ids < 0).any():
            # Equal for equal rows, so that splits of unknown data compare.
            ids[lost] = [~(key >> 33) for key in keys(x[lost])]
        return Match(name, ids, ambiguous)

    def _by_value(self, x: Any) -> Match:
        ids, ambiguous = np.full(x.shape[0], -1, np.int32), np.zeros(x.shape[0], bool)
        for name, rows, found in self._searches(x):
            if found:
                ids[rows], ambiguous[rows] = found
                return Match(name, ids, ambiguous)
        return Match(None, ids, ambiguous)

    def _searches(self, x: Any) -> Iterator[tuple[str, Any, Found | None]]:
        """Each data set's answer for some of the inputs, the cheapest searches first."""
        offered, everything = self.offered, slice(None)
        if strings := as_strings(x):
            for name in filter(self._strings.__contains__, offered):
                yield name, everything, self._strings[name].find(strings)
        if strings or is_sparse(x):
            return
        flat = np.asarray(x, np.float32).reshape(len(x), -1)
        is_finite = np.isfinite(flat.sum(axis=1))
        finite = everything if is_finite.all() else is_finite
        for name in filter(self._indices.__contains__, offered):
            rows = everything if offered[name].is_table else finite  # a table has gaps of its own
            if len(given := flat[rows]):
                yield name, rows, self._indices[name].find(given)
        for name in offered:
            if is_finite.any() and (shape := self._other_shape(name, x.shape[1:])):
                yield name, finite, self._resized[name].find(flat[finite].reshape(-1, *shape))
            if isinstance(texts := self._strings.get(name), TextIndex) and is_finite.all():
                yield name, everything, find_tokens(x, texts, students_values())

    def _other_shape(self, dataset: str, shape: tuple[int, ...]) -> tuple[int, int, int] | None:
        """As an image's, if rows of this shape may have been resized or decoded from the set's."""
        data = self.datasets[dataset]
        is_same = image_shape(shape) == image_shape(data.x.shape[1:]) and not data.pictures
        return image_shape(shape) if dataset in self._resized and not is_same else None

    @property
    def offers_images(self) -> bool:
        return not self._offered.isdisjoint(self._resized)

    def sources(self, sample: Sample, dataset: str | None) -> Matches | None:
        """The images that the sample was augmented from: of this data set, or else of any."""
        sets = {n: d for n, d in self.offered.items() if d.is_images and dataset in (None, n)}
        return self._source_search.find(sample, sets)

    def derive(self, made: Any, source: Any) -> None:
        """Notes that rows were made from others, in a way that their values may not show."""
        if (match := self.find(source)).dataset:
            self._lineage.note(made, source, match)

    def follow(self, made: Any, source: Any) -> None:
        """`derive` for a few rows at a time, from any thread."""
        self._lineage.note(made, source)

    def scaling(self, dataset: str, x: Floats, ids: Ids, precision: float) -> Scaling | None:
        """A scaling that makes `x` from those rows, if there is one."""
        recent, flat = self._recent[dataset], x.reshape(len(x), -1)
        for scaling in recent:
            if self._explains(scaling, dataset, flat, ids, precision):
                return scaling
        for scaling in self._scalings(dataset, x, ids):
            if self._explains(scaling, dataset, flat, ids, precision):
                recent[:] = [scaling, *recent][:_RECENT_SCALINGS]
                return scaling
        return None

    def _scalings(self, dataset: str, x: Floats, ids: Ids) -> Iterator[Scaling]:
        if dataset in self._indices:
            yield from self._indices[dataset].scalings(x.reshape(len(x), -1), ids)
        if shape := self._other_shape(dataset, x.shape[1:]):
            yield from self._resized[dataset].scalings(x.reshape(-1, *shape), ids)

    def _explains(
        self, scaling: Scaling, dataset: str, x: Floats, ids: Ids, precision: float
    ) -> bool:
        few = slice(None, None, max(1, len(x) // (64 if scaling.resize else 256)))
        data = self.datasets[dataset]
        made = scaling.apply(data, ids[few])
        if made.shape != x[few].shape:
            return False
        miss = np.abs(made - x[few])
        if not scaling.is_exact:
            agrees = miss.mean(axis=1, keepdims=True) <= _APPROXIMATE * np.ptp(made)
        elif data.is_table:  # by the column's own size: a row or two may lie near its 0
            some = scaling.apply(data, np.r_[ids[few], : min(32, len(data.y))])
            size = np.abs(np.nan_to_num(some)).max(axis=0) + 1e-3
            agrees = (miss <= precision * size) | np.isnan(made) & np.isnan(x[few])
        else:
            agrees = miss <= precision * np.abs(made).max(axis=1, keepdims=True)
        return bool(agrees.all(axis=1).mean() >= 0.98)  # an image may be taken for its near copy
