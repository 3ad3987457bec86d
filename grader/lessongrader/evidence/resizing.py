"""How images were brought to another size or other channels, in a form that can be replayed."""

from functools import lru_cache
from typing import Annotated, Any, Literal

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from pydantic import Field

from lessongrader.course.datasets import DataSet
from lessongrader.value import Value

Pixels = NDArray[np.float32]
Side = Annotated[int, Field(ge=1, le=1024)]
# The first two are TensorFlow's, which do not smooth; OpenCV's bilinear is the same. Then Pillow's.
# SciPy's zoom, by its order, puts corner on corner, as `align_corners` does elsewhere.
Method = Literal[
    "tf-bilinear", "tf-nearest", "nearest", "bilinear", "bicubic", "box", "lanczos", "pad",
    "zoom-0", "zoom-1", "zoom-3",
]  # fmt: skip
Colours = Literal["grey", "rgb", "bgr"]
LUMA = np.array([[0.299], [0.587], [0.114]], np.float32)


class Resize(Value):
    height: Side
    width: Side
    method: Method
    colours: Colours

    @property
    def shape(self) -> tuple[int, int, int]:
        return self.height, self.width, 1 if self.colours == "grey" else 3

    def apply(self, data: DataSet, ids: NDArray[Any]) -> Pixels:
        made = np.empty((len(ids), *self.shape), np.float32)
        for place, row in enumerate(ids):
            image = self._sized(original(data, row))
            if self.colours == "grey" and image.shape[2] == 3:
                image = image @ LUMA
            made[place] = image[..., ::-1] if self.colours == "bgr" else image
        return made

    def _sized(self, image: Pixels) -> Pixels:
        if image.shape[:2] == self.shape[:2]:
            return image
        if self.method == "tf-bilinear":
            return _interpolated(_interpolated(image, self.height, 0), self.width, 1)
        if self.method == "tf-nearest":
            return _picked(_picked(image, self.height, 0), self.width, 1)
        if self.method.startswith("zoom"):
            sides = zip(image.shape[:2], self.shape[:2], strict=True)
            down, across = (_zooming(*each, int(self.method[-1])) for each in sides)
            return np.moveaxis(down @ np.moveaxis(image, 2, 0) @ across.T, 0, 2)
        if self.method == "pad":
            margins = np.subtract(self.shape[:2], image.shape[:2]).clip(0)
            padded = np.pad(image, [*((each // 2, each - each // 2) for each in margins), (0, 0)])
            return padded[: self.height, : self.width]
        size, method = (self.width, self.height), Image.Resampling[self.method.upper()]
        planes = [Image.fromarray(plane).resize(size, method) for plane in image.transpose(2, 0, 1)]
        return np.stack([np.asarray(plane) for plane in planes], axis=2)


def original(data: DataSet, row: int) -> Pixels:
    """At its full size, with channels last."""
    image = data.pictures[row].open() if data.pictures else data.x[row]
    return np.atleast_3d(np.asarray(image, np.float32))


@lru_cache(256)
def _zooming(side: int, size: int, order: int) -> Pixels:
    """The matrix that zooms a line of pixels, which is far quicker than zooming each image."""
    from scipy import ndimage

    lines = np.eye(side, dtype=np.float32)
    return np.column_stack(
        [ndimage.zoom(line, size / side, order=order, mode="mirror") for line in lines]
    )


def _picked(image: Pixels, size: int, axis: int) -> Pixels:
    """In float32, whose rounding decides between two pixels that are equally near."""
    step = np.float32(image.shape[axis] / size)
    return image.take(((np.arange(size, dtype=np.float32) + 0.5) * step).astype(int), axis)


def _interpolated(image: Pixels, size: int, axis: int) -> Pixels:
    last = image.shape[axis] - 1
    centres = ((np.arange(size) + 0.5) * (last + 1) / size - 0.5).clip(0, last)
    below = centres.astype(int)
    low, high = (image.take(at, axis) for at in (below, np.minimum(below + 1, last)))
    share = (centres - below).astype(np.float32).reshape(-1, *[1] * (2 - axis))
    return low + (high - low) * share  # type: ignore[no-any-return]
