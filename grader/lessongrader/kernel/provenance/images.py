"""Recognises images by which of their pixels are background.

That pattern survives reshaping, casts and any scaling by pixel or by image, and it tells nearly all
images apart. The few that share one are told apart by their values.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lessongrader.course.datasets import DataSet
from lessongrader.evidence.scaling import PER_IMAGE, Floats, Scaling, sources
from lessongrader.kernel.provenance.found import Found, Ids

_TRIAL_ROWS = 48
_FEWEST_FOR_PIXELS = 16  # with fewer rows, a gain for each pixel would fit anything


def _patterns(foreground: NDArray[np.bool_]) -> NDArray[np.uint64]:
    """One number for each row."""
    bits = np.packbits(foreground, axis=1)
    words = np.ascontiguousarray(np.pad(bits, ((0, 0), (0, -bits.shape[1] % 4)))).view(np.uint32)
    odd = np.random.default_rng(0).integers(0, 2**63, words.shape[1], np.uint64) * 2 + 1
    mixed: NDArray[np.uint64] = words.astype(np.uint64) @ odd
    return mixed


class ImageIndex:
    def __init__(self, data: DataSet) -> None:
        self._pixels = data.x.reshape(len(data.x), -1)
        self._data = data
        keys = _patterns(self._pixels > self._pixels.min(axis=1, keepdims=True))
        self._order = np.argsort(keys, kind="stable").astype(np.int32)
        self._keys = keys[self._order]
        self._background: Floats | None = None  # by pixel, as last seen

    def find(self, x: Floats) -> Found | None:
        """None if hardly any input is a row of the set."""
        if x.shape[1] != self._pixels.shape[1]:
            return None
        trial = x[:: max(1, len(x) // _TRIAL_ROWS)]
        for background in (self._darkest, self._brightest, self._as_before, self._by_pixel):
            if (self._spans(trial != background(trial, x))[1] > 0).mean() >= 0.25:
                level = background(x, x)
                if background == self._by_pixel:
                    self._background = level
                return self._resolve(x, *self._spans(x != level))
        return None

    def _darkest(self, rows: Floats, _: Floats) -> Any:
        return rows.min(axis=1, keepdims=True)

    def _brightest(self, rows: Floats, _: Floats) -> Any:
        return rows.max(axis=1, keepdims=True)

    def _as_before(self, _: Floats, __: Floats) -> Any:
        return self._background if self._background is not None else np.nan

    def _by_pixel(self, _: Floats, everything: Floats) -> Any:
        return everything.min(axis=0)

    def _spans(self, foreground: NDArray[np.bool_]) -> tuple[NDArray[Any], NDArray[Any]]:
        keys = _patterns(foreground)
        first = np.searchsorted(self._keys, keys)
        return first, np.searchsorted(self._keys, keys, side="right") - first

    def _resolve(self, x: Floats, first: NDArray[Any], counts: NDArray[Any]) -> Found:
        """Of images that share a pattern, takes the one that the others' scaling fits best."""
        ids = np.where(counts > 0, self._order[np.minimum(first, len(self._order) - 1)], -1)
        scalings: list[Scaling] = []
        ambiguous = np.zeros(len(x), bool)
        for row in np.flatnonzero(counts > 1):
            twins = self._order[first[row] : first[row] + counts[row]]
            misfit = 1 - np.abs(np.corrcoef(x[row], self._pixels[twins])[0, 1:])
            if not misfit.min() < 1e-6 and (sure := counts == 1).any():  # no plain linear scaling
                scalings = scalings or list(self.scalings(x[sure], ids[sure]))
                made = np.array([scaling.apply(self._data, twins) for scaling in scalings])
                misfit = np.abs(made - x[row]).sum(axis=2).min(axis=0)
            best = twins[~(misfit > misfit.min() + 1e-12)]
            ids[row], ambiguous[row] = best[0], len(best) > 1
        return Found(ids.astype(np.int32), ambiguous)

    def scalings(self, x: Floats, ids: Ids) -> Iterator[Scaling]:
        return array_scalings(self._data, x, ids)


def has_background(data: DataSet) -> bool:
    """Whether much of each row is background, in a pattern of that row's own."""
    rows = data.x[:: max(1, len(data.x) // 1000)].reshape(-1, data.x[0].size)
    foreground = rows > rows.min(axis=1, keepdims=True)
    distinct = len(np.unique(_patterns(foreground))) / len(rows)
    return bool(foreground.mean() < 0.8 and distinct > 0.99)


def array_scalings(data: DataSet, x: Floats, ids: Ids) -> Iterator[Scaling]:
    """Candidates for how `x` was made, the simplest first."""
    if x.shape[1] != data.x[0].size:  # a layer has cropped or resized it
        return
    few = slice(None, None, max(1, len(x) // 64))
    for per_image in (name for name in PER_IMAGE if name != "l2-rows" or data.x.ndim > 2):
        raw = sources(data, ids[few], per_image)
        gain, offset = line_through(raw.reshape(-1, 1), x[few].reshape(-1, 1))
        yield Scaling(per_image=per_image, gain=gain, offset=offset)
    if len(x) >= _FEWEST_FOR_PIXELS:
        gain, offset = line_through(sources(data, ids), x)
        yield Scaling(gain=gain, offset=offset)


def line_through(raw: Floats, made: Floats) -> tuple[Floats, Floats]:
    """For each column, the gain and offset that map its least and greatest raw values."""
    columns = np.arange(raw.shape[1])
    (x0, y0), (x1, y1) = (
        (raw[rows, columns].astype(np.float64), made[rows, columns].astype(np.float64))
        for rows in (raw.argmin(axis=0), raw.argmax(axis=0))
    )
    gain = np.divide(y1 - y0, x1 - x0, out=np.zeros_like(x0), where=x1 > x0)
    return gain, y0 - gain * x0
