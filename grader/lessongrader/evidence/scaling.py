"""How raw rows became a model's inputs, in a form that can be replayed without student code."""

from collections.abc import Callable
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from lessongrader.course.datasets import DataSet
from lessongrader.evidence.arrays import Array
from lessongrader.evidence.resizing import Resize
from lessongrader.evidence.sent import Sent
from lessongrader.value import Value

Floats = NDArray[np.floating[Any]]
PerImage = Literal["none", "max", "l2", "l1", "standard", "l2-columns", "l2-rows"]
MOST_TERMS = 300  # of one input column


def _over(images: Floats, size: Floats) -> Floats:
    return np.asarray(images / np.where(size == 0, 1, size))


def _each(statistic: Callable[..., Floats], images: Floats) -> Floats:
    return statistic(images, axis=tuple(range(1, images.ndim)), keepdims=True)


PER_IMAGE: dict[PerImage, Callable[[Floats], Floats]] = {
    "none": lambda x: x,
    "max": lambda x: _over(x, _each(np.max, x)),
    "l2": lambda x: _over(x, np.sqrt(_each(np.sum, x * x))),
    "l1": lambda x: _over(x, _each(np.sum, x)),
    "standard": lambda x: _over(x - _each(np.mean, x), _each(np.std, x)),
    # What keras.utils.normalize does to a stack of images, by its axis.
    "l2-columns": lambda x: _over(x, np.linalg.norm(x, axis=1, keepdims=True)),
    "l2-rows": lambda x: _over(x, np.linalg.norm(x, axis=2, keepdims=True)),
}


def sources(data: DataSet, ids: NDArray[Any], per_image: PerImage = "none") -> Floats:
    """The columns that inputs can be made from.

    For arrays, their values. For a table, the features, then the label (so that its use as an input
    is seen), then the features' usual de-skewed forms.
    """
    if not data.is_table:
        return PER_IMAGE[per_image](data.x[ids].astype(np.float32)).reshape(len(ids), -1)
    x = data.x[ids].astype(np.float64).reshape(len(ids), -1)
    size = np.abs(x)
    logs = np.log(np.where(size == 0, 1, size))
    return np.column_stack([x, data.y[ids], np.log1p(size), np.sqrt(size), logs])


def term(features: Floats, first: int, second: int, power: int) -> Floats:
    """A column times a power of another: 1, -1 or 0. A ratio to 0 is a gap."""
    with np.errstate(all="ignore"):
        made = features[:, first] * features[:, second] ** power
    return np.where(np.isfinite(made), made, np.nan)


class Scaling(Value):
    """`inputs = sources[:, columns] * gain + offset`, with one gain for all or one for each."""

    per_image: PerImage = "none"
    columns: tuple[int, ...] | None = None
    lags: tuple[int, ...] | None = None  # in a series: how many rows back each input is taken from
    gain: Array
    offset: Array
    fills: Array | None = None  # for each input column, what a gap in its source becomes
    # Encoded columns, by position: a row of source values over a row of what they become instead.
    lookups: dict[int, Array] = {}
    # Columns made from several features, by position: a `term` and its weight in each row.
    mixes: dict[int, Array] = {}
    resize: Resize | None = None  # comes first; a gain is then for all values or for each channel
    is_exact: bool = True  # False where decoders or rounding differ by a few grey levels
    named: dict[int, tuple[str, ...]] = {}  # input columns of words, with the word for each code
    sent: Sent | None = None  # in place of all else, for the rows of one use

    def as_given(self, data: DataSet, ids: NDArray[Any]) -> NDArray[Any]:
        """`apply`, with words where the model got words."""
        values = self.apply(data, ids)
        given: NDArray[Any] = values.astype(object) if self.named else values
        for column, words in self.named.items():
            rows = np.isfinite(values[:, column])
            given[rows, column] = np.array(words, object)[values[rows, column].round().astype(int)]
        return given

    def apply(self, data: DataSet, ids: NDArray[Any]) -> Floats:
        if self.sent:
            return self.sent.rows(ids)
        if self.resize:
            pixels = PER_IMAGE[self.per_image](self.resize.apply(data, ids))
            return self.of_sources(pixels).reshape(len(ids), -1)
        if self.lags:
            steps = (ids[:, None] - np.array(self.lags)).clip(0, len(data.y) - 1)
            needed, places = np.unique(steps, return_inverse=True)
            raw = sources(data, needed)[places.reshape(steps.shape), self.columns]
            return np.asarray(raw * self.gain + self.offset)
        return self.of_sources(sources(data, ids, self.per_image))

    def of_sources(self, raw: Floats) -> Floats:
        mixed = {
            column: sum(weight * term(raw, *map(int, which)) for *which, weight in terms)
            for column, terms in self.mixes.items()
        }
        if self.columns is not None:
            raw = raw[:, self.columns]
        for column, made in mixed.items():
            raw[:, column] = made
        values = raw * self.gain.astype(raw.dtype)
        values += self.offset.astype(raw.dtype)
        for column, (levels, codes) in self.lookups.items():
            rows, places = np.nonzero(raw[:, column, None] == levels)
            values[rows, column] = codes[places]
        return values if self.fills is None else np.where(np.isnan(raw), self.fills, values)

    @property
    def constant(self) -> NDArray[np.bool_]:
        """The input columns that had one value in all the rows that this was worked out from."""
        constant: NDArray[np.bool_] = self.gain == 0
        if self.fills is not None:
            constant &= np.isclose(self.fills, self.offset, 0, 0, equal_nan=True)
        constant[list(self.lookups)] = False
        return constant

    def uses_label(self, data: DataSet) -> bool:
        return data.is_table and data.x.shape[1] in (self.columns or ())
