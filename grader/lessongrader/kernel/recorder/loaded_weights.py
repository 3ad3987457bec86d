"""Tells pretrained weights that the course gave from weights that were brought from elsewhere.

Both are known tensor by tensor, so it does not matter how they were loaded, or into what model.
"""

import io
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from typing import Any

import numpy as np
import xxhash

from lessongrader.course.given_files import digest
from lessongrader.kernel.recorder.journal import Journal

_SUFFIXES = (".keras", ".h5", ".hdf5", ".npz", ".npy")
_SMALLEST = 32  # values, for a tensor to be told from another


class LoadedWeights:
    def __init__(self, journal: Journal) -> None:
        self._journal = journal
        self._foreign: set[int] = set()

    @cached_property
    def _given(self) -> set[int]:
        course, found = self._journal.course_files, set()
        for path in self._journal.given if course is None or course else ():
            with suppress(OSError, ValueError, KeyError, zipfile.BadZipFile):
                content = path.read_bytes() if path.suffix in _SUFFIXES else b""
                if content and (course is None or digest(content) in course):
                    found |= _digests(_stored(content, path.suffix))
        return found

    def are_given(self, tensors: Iterable[Any]) -> bool:
        return bool(self._given) and set() < _digests(tensors) <= self._given

    def note_foreign(self, tensors: Iterable[Any]) -> None:
        self._foreign |= _digests(tensors) - self._given

    def origins(self, tensors: Iterable[Any]) -> tuple[bool, bool]:
        """Whether some of them are the course's, and whether some are from elsewhere."""
        own = _digests(tensors) if self._given or self._foreign else set()
        return bool(own & self._given), bool(own & self._foreign)


def _digests(tensors: Iterable[Any]) -> set[int]:
    arrays = (np.asarray(each) for each in tensors)
    return {
        xxhash.xxh3_64_intdigest(array.astype(np.float32).tobytes())
        for array in arrays
        if array.dtype.kind == "f" and array.size >= _SMALLEST and np.ptp(array) > 0
    }


def _stored(content: bytes, suffix: str) -> Iterator[Any]:
    if suffix in (".npy", ".npz"):
        loaded = np.load(io.BytesIO(content))
        yield from loaded.values() if suffix == ".npz" else [loaded]
        return
    import h5py

    if suffix == ".keras":
        content = zipfile.ZipFile(io.BytesIO(content)).read("model.weights.h5")
    with h5py.File(io.BytesIO(content)) as file:
        names: list[str] = []
        file.visit(names.append)
        yield from (file[name][()] for name in names if isinstance(file[name], h5py.Dataset))
