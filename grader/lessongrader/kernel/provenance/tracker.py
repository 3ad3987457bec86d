"""Follows the rows that go into one call, given whole or batch by batch."""

from itertools import pairwise
from typing import Any

import keras
import numpy as np
from numpy.typing import NDArray

from lessongrader.evidence.records import Rows, Spread
from lessongrader.evidence.scaling import Floats
from lessongrader.kernel.provenance.found import Ids
from lessongrader.kernel.provenance.locator import Locator

_CHUNK = 4096
_MOST_KEPT = 20_000  # rows of a stream that are held, for a model that cannot be rebuilt
_MOST_WATCHED = 200_000  # rows of a stream, which may be endless


def as_arrays(inputs: Any) -> Any:
    return keras.tree.map_structure(np.asarray, inputs)


def as_matrix(inputs: Any) -> Floats:
    """One float32 row for each example, with a model's several inputs side by side."""
    parts = [np.asarray(part, np.float32) for part in keras.tree.flatten(inputs)]
    parts = [part.reshape(len(part), -1) for part in parts]
    return parts[0] if len(parts) == 1 else np.hstack(parts)


def take(inputs: Any, rows: Any) -> Any:
    return keras.tree.map_structure(lambda part: part[rows], inputs)


def length(inputs: Any) -> int:
    return len(keras.tree.flatten(inputs)[0])


def _joined(batches: list[Any]) -> Any:
    return keras.tree.map_structure(lambda *parts: np.concatenate(parts), *batches)


class Tracker:
    def __init__(self, locator: Locator, inputs: Any = None) -> None:
        self._locator = locator
        self._is_stream = inputs is None
        self._batches: list[Any] = []
        self._waiting = self._count = 0
        self._chunks: list[Any] = []
        self._found: list[tuple[str | None, Ids]] = []
        self._samples: list[tuple[Floats, Ids]] = []
        self.wants_more = self._is_stream
        if inputs is not None:
            inputs = as_arrays(inputs)
            pieces = max(1, length(inputs) // _CHUNK)
            edges = np.linspace(0, length(inputs), pieces + 1).astype(int)
            for start, stop in pairwise(edges):
                self._locate(take(inputs, slice(start, stop)))

    def add(self, batch: Any) -> None:
        self._batches.append(as_arrays(batch))
        self._waiting += length(self._batches[-1])
        if self._waiting >= _CHUNK:
            self._flush()
            *before, latest = (ids for _, ids in self._found)
            repeats = bool(before) and np.isin(latest, np.concatenate(before)).all()
            self.wants_more = not repeats and self._count < _MOST_WATCHED

    def _flush(self) -> None:
        if self._batches:
            batches, self._batches, self._waiting = self._batches, [], 0
            self._locate(_joined(batches))

    def _locate(self, chunk: Any) -> None:
        x = as_matrix(chunk)
        name, ids, _ = self._locator.find(x)
        self._found.append((name, ids))
        # The first chunk is sampled whole: a gain for each pixel needs every pixel to vary.
        few = slice(None, None, 128 if self._samples else 1)
        self._samples.append((x[few].copy(), ids[few]) if self._samples else (x, ids))
        if not self._is_stream or self._count < _MOST_KEPT:
            self._chunks.append(chunk)
        self._count += len(x)

    def _selection(self) -> tuple[Ids, NDArray[Any]]:
        """A stream may go round many times; each of its rows counts once."""
        ids = np.concatenate([ids for _, ids in self._found])
        first = np.sort(np.unique(ids, return_index=True)[1]) if self._is_stream else None
        return ids, np.arange(len(ids)) if first is None else first

    def rows(self) -> Rows | None:
        self._flush()
        if not self._found:
            return None
        dataset = next((name for name, _ in self._found if name), None)
        # Rows of a second known set are strangers among those of the first.
        self._found = [
            (dataset, i if n == dataset else np.where(i < 0, i, ~i)) for n, i in self._found
        ]
        ids, chosen = self._selection()
        x, sampled = (np.concatenate(parts) for parts in zip(*self._samples, strict=True))
        first = keras.tree.flatten(self._chunks[0])[0]
        scaling = None
        if dataset and ids.min() >= 0:
            precision = 4e-3 if first.dtype == np.float16 else 1e-4
            scaling = self._locator.scaling(dataset, x, sampled, precision)
        spread = Spread.of(x[:: max(1, len(x) // 256)])
        shape = first.shape[1:]
        return Rows(dataset=dataset, ids=ids[chosen], shape=shape, scaling=scaling, spread=spread)

    def sample(self, most: int) -> tuple[Any, Ids]:
        return take(self._chunks[0], slice(most)), self._found[0][1][:most]

    def inputs(self) -> Any:
        """What went in, row for row with `rows()`; None if that was too much to hold."""
        chosen = self._selection()[1]
        held = sum(map(length, self._chunks))
        return take(_joined(self._chunks), chosen) if chosen.max() < held else None
