"""Reads images that lie in a folder for each class. Every fault is a ValueError."""

import io
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

_SUFFIXES = {".bmp", ".gif", ".jpeg", ".jpg", ".png"}  # what Keras's loaders read
_TEST = {"test", "testing", "test_set"}
_LARGEST_SIDE = 64  # of the pixels that are held decoded; larger images are decoded on demand


@dataclass(frozen=True)
class Picture:
    path: PurePosixPath
    content: bytes

    @property
    def label(self) -> str:
        return self.path.parent.name

    @property
    def is_test(self) -> bool:
        return self.path.parent.parent.name.lower() in _TEST

    def open(self) -> Image.Image:
        """In grey or RGB."""
        try:
            image = Image.open(io.BytesIO(self.content))
            return image.convert("L" if image.mode in ("1", "L", "LA") else "RGB")
        except (OSError, Image.DecompressionBombError) as error:
            raise ValueError(f"{self.path} is no readable image. Remove it.") from error


def pictures(files: Mapping[str, bytes]) -> list[Picture]:
    """The test images last."""
    found = [Picture(PurePosixPath(name), content) for name, content in sorted(files.items())]
    found = [each for each in found if each.path.suffix.lower() in _SUFFIXES]
    if not found:
        raise ValueError("it holds no images. Lay them out as train/CLASS/ and test/CLASS/.")
    return sorted(found, key=lambda each: each.is_test)


def pixels(found: list[Picture]) -> NDArray[Any]:
    """One array with channels last. Images that are large or differ in size are scaled to fit."""
    width, height = found[0].open().size
    size = min(width, _LARGEST_SIDE), min(height, _LARGEST_SIDE)
    small = [np.asarray(each.open().resize(size, Image.Resampling.BOX)) for each in found]
    return np.stack(np.broadcast_arrays(*map(np.atleast_3d, small)))
