"""Samples the inputs that are no row of a data set, and seeks the images they were made from."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from lessongrader.course.datasets import DataSet, DataSets
from lessongrader.evidence.resizing import Colours, Resize
from lessongrader.evidence.scaling import Floats
from lessongrader.kernel.provenance.augmented import AugmentedIndex
from lessongrader.kernel.provenance.found import Ids
from lessongrader.kernel.provenance.resized import image_shape

_MOST_KEPT = 640  # inputs, or as many as hold the values below
_MOST_VALUES = 2**25
_AT_A_TIME = 32
_ENOUGH = 160  # matches
_ENOUGH_ON_TEST = 8  # matches on a data set's own test rows; so many are tried again thoroughly
_LEAST_MATCHED = 0.25  # share of the inputs; chance matches a few percent of any images
_WORTH_GOING_ON = 0.12  # the same, after the first few
_WELL_MATCHED = 0.6  # the same, from which no other reading is tried
_MOST_RESIZED = 2 * 10**7  # values made and bytes decoded, if the whole set is resized


class Matches(NamedTuple):
    dataset: str
    inputs: Ids  # the negative ids of the inputs that were matched
    rows: Ids  # that each was made from


def _as_images(x: Floats, data: DataSet) -> Floats | None:
    """With channels last, if they can be images."""
    if x.ndim == 4 and x.shape[1] in (1, 3):
        x = np.moveaxis(x, 1, 3)
    shape = image_shape(data.x.shape[1:] if x.shape[1:] == (data.x[0].size,) else x.shape[1:])
    return x.reshape(-1, *shape) if shape else None


class _Reading(NamedTuple):
    """How rows are compared with inputs: the arguments of an `AugmentedIndex`."""

    channels: int
    resize: Resize | None = None
    shuffled: bool = False


def _readings(data: DataSet, height: int, width: int, channels: int) -> Iterator[_Reading]:
    """The cheapest first."""
    yield (reading := _Reading(channels))
    is_colour = channels == 3 and data.x.shape[3:] == (3,)
    work = len(data.x) * height * width * channels + sum(len(p.content) for p in data.pictures)
    if work <= _MOST_RESIZED and (data.pictures or (height, width) != data.x.shape[1:3]):
        colours: Colours = "rgb" if is_colour else "grey"
        resize = Resize(height=height, width=width, method="bicubic", colours=colours)
        yield (reading := reading._replace(resize=resize))
    if is_colour:
        yield reading._replace(shuffled=True)


class Sample:
    """Keeps the inputs with the highest hashes: a fair sample, in which each form comes once."""

    def __init__(self) -> None:
        self.inputs: dict[int, Floats] = {}

    def add(self, x: Floats, ids: Ids) -> None:
        if self.inputs and next(iter(self.inputs.values())).shape != x.shape[1:]:
            return
        most = min(_MOST_KEPT, _MOST_VALUES // math.prod(x.shape[1:]))
        lost = np.flatnonzero(ids < 0)
        self.inputs |= {int(ids[at]): x[at].copy() for at in lost[np.argsort(-ids[lost])[:most]]}
        self.inputs = {key: self.inputs[key] for key in sorted(self.inputs, reverse=True)[:most]}


def _continued(first: Ids, index: AugmentedIndex, images: Floats, test_start: float) -> Ids:
    """The rows of further images. A match on a test row is confirmed, and more are sought."""
    rows, found = first[:0], first
    while True:
        for at in np.flatnonzero(found >= test_start):
            if (rows >= test_start).sum() + (found[:at] >= test_start).sum() < _ENOUGH_ON_TEST:
                found[at] = index.find(images[len(rows) + at][None], thorough=True)[0]
        rows = np.concatenate([rows, found])
        matched, on_test = (rows >= 0).sum(), (rows >= test_start).sum()
        is_settled = matched >= _ENOUGH and not 0 < on_test < _ENOUGH_ON_TEST
        if is_settled or len(rows) == len(images) or matched < _WORTH_GOING_ON * len(rows):
            return rows
        found = index.find(images[len(rows) :][:_AT_A_TIME])


class SourceSearch:
    """An index is built when it is first needed, which most runs never come to."""

    def __init__(self) -> None:
        self._indices: dict[tuple[str, _Reading], AugmentedIndex] = {}

    def find(self, sample: Sample, datasets: DataSets) -> Matches | None:
        """In the data set that matches most, unless too few inputs match any."""
        if len(sample.inputs) < _AT_A_TIME:
            return None
        from threadpoolctl import threadpool_limits  # a NumPy lesson's bundle lacks it

        # The products are small, and a notebook's BLAS threads would spin between them.
        with threadpool_limits(1, "blas"):
            return self._matches(sample, datasets)

    def _matches(self, sample: Sample, datasets: DataSets) -> Matches | None:
        x = np.stack(list(sample.inputs.values()))
        trials = [
            (*self._trial(name, data, images[:_AT_A_TIME]), name, images)
            for name, data in datasets.items()
            if (images := _as_images(x, data)) is not None
        ]
        if not trials:
            return None
        rows, index, name, images = max(trials, key=lambda trial: (trial[0] >= 0).sum())
        rows = _continued(rows, index, images, datasets[name].test_start or math.inf)
        if (rows >= 0).mean() < _LEAST_MATCHED:
            return None
        matched = np.flatnonzero(rows >= 0)
        return Matches(name, np.array(list(sample.inputs), np.int32)[matched], rows[matched])

    def _trial(self, name: str, data: DataSet, images: Floats) -> tuple[Ids, AugmentedIndex]:
        """The rows by the reading that matches most, and its index."""
        tried = []
        for reading in _readings(data, *images.shape[1:]):
            if (key := (name, reading)) not in self._indices:
                self._indices[key] = AugmentedIndex(data, *reading)
            tried.append((rows := self._indices[key].find(images), self._indices[key]))
            if (rows >= 0).mean() >= _WELL_MATCHED:
                break
        return max(tried, key=lambda each: (each[0] >= 0).sum())
