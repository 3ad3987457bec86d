"""Recognises images that were resized, padded, decoded by another library or given other channels.

Thumbnails propose a few rows for each input. An input is one of them only if resizing that row in
full gives the input, apart from a gain and an offset for each channel.
"""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import product
from typing import Any, get_args

import numpy as np
from numpy.typing import NDArray

from lessongrader.course.datasets import DataSet
from lessongrader.evidence.resizing import Colours, Method, Resize
from lessongrader.evidence.scaling import PER_IMAGE, Floats, Scaling
from lessongrader.kernel.provenance.found import Found, Ids

_SIDE = 8  # of a thumbnail
_PROPOSALS = 4
_TRIAL_ROWS = 12
_REPLAYED_ROWS = 48
_BLOCK = 128
_MOST_RESIZED = 2 * 10**7  # values, if the whole set is resized
_MISFIT = 0.004  # share of an input's variance; decoders of JPEG differ by a few grey levels
_ROUNDING = 1e-9  # a misfit below this is float32's


def image_shape(shape: tuple[int, ...]) -> tuple[int, int, int] | None:
    """Height, width and channels, if a row of this shape can be an image."""
    if len(shape) not in (2, 3) or shape[2:] not in ((), (1,), (3,)):
        return None
    fits = all(_SIDE <= side <= 1024 for side in shape[:2])
    return (shape[0], shape[1], (*shape, 1)[2]) if fits else None


def _thumbnails(images: NDArray[Any]) -> Floats:
    """Grey, centred and of length 1."""

    def cells(side: int) -> Floats:
        fine = np.repeat(np.eye(side, dtype=np.float32), _SIDE, axis=0)
        return fine.reshape(_SIDE, side, side).mean(axis=1)  # type: ignore[no-any-return]

    grey = images.reshape(*images.shape[:3], -1).mean(axis=3, dtype=np.float32)
    small = (cells(grey.shape[1]) @ grey @ cells(grey.shape[2]).T).reshape(len(grey), -1)
    small -= small.mean(axis=1, keepdims=True)
    return small / (np.linalg.norm(small, axis=1, keepdims=True) + 1e-20)  # type: ignore[no-any-return]


def _misfit(given: Floats, made: Floats) -> Floats:
    """For each image, the share of its variance that a line through each channel leaves."""
    given, made = (
        each.reshape(len(each), -1, each.shape[3]).astype(float) for each in (given, made)
    )
    given, made = (each - each.mean(axis=1, keepdims=True) for each in (given, made))
    both, ours, theirs = (
        np.einsum("ipc,ipc->ic", *pair) for pair in ((given, made), (made, made), (given, given))
    )
    explained = (both * both / (ours + 1e-30)).sum(axis=1)
    return 1 - explained / (theirs.sum(axis=1) + 1e-30)  # type: ignore[no-any-return]


def _in_blocks(function: Callable[[NDArray[Any]], Any], rows: NDArray[Any]) -> list[Any]:
    return [function(rows[at : at + _BLOCK]) for at in range(0, len(rows), _BLOCK)]


class ResizedIndex:
    def __init__(self, data: DataSet) -> None:
        self._data = data
        self._thumbnails: dict[Resize | None, Floats] = {}  # of the rows as they are, or resized

    def find(self, x: Floats) -> Found | None:
        """`x` has channels last. None if hardly any input is a row of the set."""
        trial = x[:: max(1, len(x) // _TRIAL_ROWS)]
        for padded in (False, True):
            if resizes := [each for each in self._resizes(x) if (each.method == "pad") == padded]:
                proposed = self._proposals(trial, resizes[0])[0][:, 0]
                resize, misfit = self._best(resizes, trial, proposed)
                if (misfit <= _MISFIT).mean() >= 0.25:
                    return self._with_other_methods(resize, x)
        return None

    def _with_other_methods(self, resize: Resize, x: Floats) -> Found:
        """The two methods of the nearest pixel agree on most sizes, and so maybe on the trial."""
        ids, ambiguous = found = self._find_under(resize, x)
        if "nearest" in resize.method and (lost := ids < 0).any():
            other = "nearest" if resize.method == "tf-nearest" else "tf-nearest"
            ids[lost], ambiguous[lost] = self._find_under(
                resize.model_copy(update={"method": other}), x[lost]
            )
        return found

    def _find_under(self, resize: Resize, x: Floats) -> Found:
        blocks = _in_blocks(partial(self._compared, resize), x)
        found = Found(*map(np.concatenate, zip(*blocks, strict=True)))
        is_cheap = len(self._data.x) * x[0].size <= _MOST_RESIZED
        if found.ids.min() >= 0 or resize in self._thumbnails or not is_cheap:
            return found
        # Shrinking shifts a thumbnail a little, which matters among very many similar images.
        rows = np.arange(len(self._data.x))
        shrunk = _in_blocks(lambda ids: _thumbnails(resize.apply(self._data, ids)), rows)
        self._thumbnails[resize] = np.concatenate(shrunk)
        return self._find_under(resize, x)

    def scalings(self, x: Floats, ids: Ids) -> Iterator[Scaling]:
        few = slice(None, None, max(1, len(x) // _REPLAYED_ROWS))
        resize, misfit = self._best(self._resizes(x), x[few], ids[few])
        if np.median(misfit) > _MISFIT:
            return
        channels = x.shape[3]
        given, resized = x[few], resize.apply(self._data, ids[few])
        is_exact = bool(misfit.max() <= _ROUNDING)
        for per_image, width in product(PER_IMAGE, dict.fromkeys((1, channels))):
            made = PER_IMAGE[per_image](resized)
            pairs = zip(made.reshape(-1, width).T, given.reshape(-1, width).T, strict=True)
            gain, offset = np.array([np.polyfit(raw.astype(float), to, 1) for raw, to in pairs]).T
            yield Scaling(
                resize=resize, per_image=per_image, gain=gain, offset=offset, is_exact=is_exact
            )

    def _resizes(self, x: Floats) -> list[Resize]:
        height, width, channels = x.shape[1:]
        rows = self._data.x.shape[1:]
        colours: list[Colours] = ["grey"] if channels == 1 else ["rgb", "bgr"]
        can_pad = height >= rows[0] and width >= rows[1] and (height, width) != rows[:2]
        return [
            Resize(height=height, width=width, method=method, colours=each)
            for each in colours[: 2 if rows[2:] == (3,) else 1]
            for method in get_args(Method)
            if method != "pad" or can_pad
        ]

    def _best(self, resizes: list[Resize], x: Floats, ids: NDArray[Any]) -> tuple[Resize, Floats]:
        tried = []
        for resize in resizes:
            tried.append((resize, misfit := _misfit(x, resize.apply(self._data, ids))))
            if misfit.max() <= _ROUNDING:
                break
        return min(tried, key=lambda each: each[1].clip(max=2 * _MISFIT).mean())

    def _proposals(self, x: Floats, resize: Resize) -> tuple[NDArray[Any], Floats]:
        """For each input the likeliest rows, the best first; and the thumbnails of all rows."""
        if None not in self._thumbnails:
            self._thumbnails[None] = np.concatenate(_in_blocks(_thumbnails, self._data.x))
        if resize.method == "pad" and resize not in self._thumbnails:
            height, width = self._data.x.shape[1:3]
            x = x[:, (x.shape[1] - height) // 2 :, (x.shape[2] - width) // 2 :][:, :height, :width]
        thumbnails = self._thumbnails.get(resize, self._thumbnails[None])
        likeness = _thumbnails(x) @ thumbnails.T
        proposals = []
        for _ in range(min(_PROPOSALS, len(thumbnails))):
            proposals.append(likeness.argmax(axis=1))
            likeness[np.arange(len(x)), proposals[-1]] = -2
        return np.column_stack(proposals), thumbnails

    def _compared(self, resize: Resize, x: Floats) -> Found:
        ids, ambiguous = np.full(len(x), -1, np.int32), np.zeros(len(x), bool)
        proposals, thumbnails = self._proposals(x, resize)
        for proposed in proposals.T:
            # An input that has its row is compared further only with that row's near copies.
            likeness = (thumbnails[ids] * thumbnails[proposed]).sum(axis=1)
            asked = np.flatnonzero((ids < 0) | (likeness > 1 - _MISFIT))
            if len(asked):
                made = resize.apply(self._data, proposed[asked])
                fits = asked[_misfit(x[asked], made) <= _MISFIT]
                ambiguous[fits] = ids[fits] >= 0
                ids[fits] = np.where(ambiguous[fits], ids[fits], proposed[fits])
        return Found(ids, ambiguous)
