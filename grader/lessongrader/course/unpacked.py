"""Keeps the examples of a large archive unpacked in the cache, to be mapped instead of inflated."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import xxhash
from numpy.typing import NDArray

from lessongrader import atomic, user_cache
from lessongrader.course.given_files import file_digest

_WORTH_KEEPING = 2**20  # bytes of the archive


def unpacked(archive: Path, unpack: Callable[[], NDArray[Any]]) -> NDArray[Any]:
    """An entry is named by its archive's digest and its own, so a damaged one is passed over."""
    if archive.stat().st_size < _WORTH_KEEPING:
        return unpack()
    folder, name = user_cache.folder() / user_cache.ARRAYS, file_digest(archive)
    for entry in folder.glob(f"{name}-*.npy"):
        with suppress(OSError, ValueError, EOFError):
            kept = np.asarray(np.load(entry, mmap_mode="r"))
            if entry.stem == f"{name}-{_checksum(kept)}":
                entry.touch()
                return kept
    made = np.ascontiguousarray(unpack())
    with suppress(OSError):
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        with atomic.writing(folder / f"{name}-{_checksum(made)}.npy") as file:
            np.save(file, made)
    return made


def _checksum(values: NDArray[Any]) -> str:
    hashed = xxhash.xxh3_128(f"{values.dtype}{values.shape}".encode())
    hashed.update(values.data)
    return hashed.hexdigest()
