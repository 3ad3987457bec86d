"""Follows the rows that go into one call, given whole or batch by batch."""

import math
from collections.abc import Callable, Mapping
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lessongrader.evidence.records import STRAY_INPUTS, Rows, Sources, Spread
from lessongrader.evidence.scaling import Floats
from lessongrader.kernel.provenance.found import Ids, Match
from lessongrader.kernel.provenance.from_scipy import is_sparse, sparse
from lessongrader.kernel.provenance.lineage import keys
from lessongrader.kernel.provenance.locator import Locator
from lessongrader.kernel.provenance.strings import Named, as_strings, coded
from lessongrader.kernel.provenance.unmatched import Sample

_CHUNK = 4096  # rows that are looked up at once, or as many as hold the values below
_CHUNK_VALUES = 2**23
_MOST_KEPT = 6  # chunks of a stream that are held, for a model that cannot be rebuilt
_WIDEST_DENSE = 2048  # columns, up to which a sparse matrix may be a table
_MOST_WATCHED = 200_000  # rows of a stream, which may be endless


def parts(inputs: Any) -> list[Any]:
    """The arrays of a model's input, which may be a list or a dict of them."""
    if isinstance(inputs, Mapping):
        inputs = [inputs[key] for key in sorted(inputs)]
    if isinstance(inputs, list | tuple):
        return [part for each in inputs for part in parts(each)]
    return [inputs]


def map_parts(function: Callable[..., Any], first: Any, *others: Any) -> Any:
    if isinstance(first, Mapping):
        return {key: map_parts(function, first[key], *(o[key] for o in others)) for key in first}
    if isinstance(first, list | tuple):
        return [map_parts(function, *each) for each in zip(first, *others, strict=True)]
    return function(first, *others)


def as_arrays(inputs: Any) -> Any:
    return map_parts(lambda part: part.tocsr() if is_sparse(part) else np.asarray(part), inputs)


def as_matrix(inputs: Any) -> Floats:
    """One float32 row for each example, with a model's several inputs side by side."""
    flat = [np.asarray(part, np.float32).reshape(len(part), -1) for part in parts(inputs)]
    return flat[0] if len(flat) == 1 else np.hstack(flat)


def as_targets(given: Any, count: int) -> Floats:
    """One number for each row: a class, a value, or the mean of several. NaN for no targets."""
    try:
        y = np.asarray(given, np.float32).reshape(count, -1)
    except (TypeError, ValueError):
        return np.full(count, np.nan, np.float32)
    if y.shape[1] == 1:
        return y[:, 0].copy()
    is_one_hot = np.abs(y.sum(axis=1) - 1) < 1e-3
    return np.where(is_one_hot, y.argmax(axis=1), y.mean(axis=1)).astype(np.float32)


def take(inputs: Any, rows: Any) -> Any:
    return map_parts(lambda part: part[rows], inputs)


def length(inputs: Any) -> int:
    return int(np.shape(parts(inputs)[0])[0])


def _joined(batches: list[Any]) -> Any:
    def join(*each: Any) -> Any:
        # Each batch of tokens may be padded to its own longest.
        if each[0].ndim == 2 and len(widths := {part.shape[1] for part in each}) > 1:
            each = tuple(np.pad(part, ((0, 0), (0, max(widths) - part.shape[1]))) for part in each)
        return sparse().vstack(each, "csr") if is_sparse(each[0]) else np.concatenate(each)

    return map_parts(join, *batches)


def _chunk_size(inputs: Any) -> int:
    values = sum(math.prod(part.shape[1:]) for part in parts(inputs) if not is_sparse(part))
    return int(np.clip(_CHUNK_VALUES // max(1, values), 64, _CHUNK))


def searchable(locator: Locator, inputs: Any) -> tuple[Any, Named | None]:
    """Arrays in the form that the locator takes, and the words that stood in their columns."""
    first, *others = arrays = parts(inputs)
    if is_sparse(first):
        return first if first.shape[1] > _WIDEST_DENSE else first.astype(np.float32).toarray(), {}
    if not others and as_strings(first):
        return first, {}
    if any(array.dtype.kind in "OU" for array in arrays):
        cells = np.hstack([array.reshape(len(array), -1).astype(object) for array in arrays])
        return coded(cells, locator.offered.values())
    return as_matrix(arrays) if others else np.asarray(first, np.float32), {}


def _texts_in(locator: Locator, inputs: Any) -> Match | None:
    """The rows of a model with several inputs, by those that are texts or their tokens.

    None if those differ, as in pairs of texts: one of a pair would hide a leak of the other.
    """
    texts = {name for name, data in locator.offered.items() if data.is_text}
    if len(arrays := parts(inputs)) < 2 or not texts:
        return None
    matches = (locator.find(searchable(locator, part)[0]) for part in arrays)
    found = [each for each in matches if each.dataset in texts]
    agree = all(np.array_equal(each.ids, found[0].ids) for each in found)
    return found[0] if found and agree else None


def _numbers(x: Any) -> Any:
    """Enough of a searchable array to tell the size of its values."""
    if is_sparse(x):
        return as_matrix(x[:, :_WIDEST_DENSE].toarray())
    return x if x.dtype.kind == "f" else np.ones((len(x), 1), np.float32)


def _varies(x: Floats, ids: Ids) -> bool:
    """Whether rows came in more forms than there are rows."""
    known = ids >= 0
    return bool(known.any()) and len(set(keys(x[known]))) > 1.02 * len(np.unique(ids[known])) + 2


class Tracker:
    def __init__(self, locator: Locator, inputs: Any = None, targets: Any = None) -> None:
        self._locator = locator
        self._is_stream = inputs is None
        self._batches: list[Any] = []
        self._waiting = self._count = self._non_finite = 0
        self._chunks: list[Any] = []
        self._found: list[tuple[str | None, Ids]] = []
        self._ambiguous: list[Ids] = []
        self._targets: list[Floats] = []
        self._samples: list[tuple[Floats, Ids]] = []
        self._named: Named | None = {}
        self._unmatched = Sample()
        self.wants_more = self._is_stream
        if inputs is not None:
            inputs = as_arrays(inputs)
            self._targets.append(as_targets(targets, length(inputs)))
            pieces = max(1, length(inputs) // _chunk_size(inputs))
            edges = np.linspace(0, length(inputs), pieces + 1).astype(int)
            for start, stop in pairwise(edges):
                self._locate(take(inputs, slice(start, stop)))

    def add(self, batch: Any, targets: Any = None) -> None:
        self._batches.append(map_parts(np.array, batch))  # a loop may reuse its buffer
        size = length(self._batches[-1])
        self._targets.append(as_targets(targets, size))
        self._waiting += size
        if self._waiting >= _chunk_size(self._batches[-1]):
            self._flush()
            *before, latest = (ids for _, ids in self._found)
            repeats = bool(before) and np.isin(latest, np.concatenate(before)).all()
            self.wants_more = not repeats and self._count < _MOST_WATCHED

    def _flush(self) -> None:
        if self._batches:
            batches, self._batches, self._waiting = self._batches, [], 0
            self._locate(_joined(batches))

    def _locate(self, chunk: Any) -> None:
        given, named = searchable(self._locator, chunk)
        match = self._locator.find(given)
        name, ids, ambiguous = match if match.dataset else _texts_in(self._locator, chunk) or match
        self._named = named if not self._found or named == self._named else None
        x = _numbers(given)
        self._ambiguous.append(ids[ambiguous])
        self._non_finite += int((~np.isfinite(x.reshape(len(x), -1).sum(axis=1))).sum())
        self._found.append((name, ids))
        if ids.min() < 0 and self._locator.offers_images:
            self._unmatched.add(x, ids)
        # The first chunk is sampled whole: a gain for each pixel needs every pixel to vary.
        if not self._samples:
            self._samples.append((x, ids))
        elif x.shape[1:] == self._samples[0][0].shape[1:]:
            self._samples.append((x[::128].copy(), ids[::128]))
        if not self._is_stream or len(self._chunks) < _MOST_KEPT:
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
        # Rows from another data set count as unmatched.
        self._found = [
            (dataset, i if n == dataset else np.where(i < 0, i, ~i)) for n, i in self._found
        ]
        ids, chosen = self._selection()
        x, sampled = (np.concatenate(parts) for parts in zip(*self._samples, strict=True))
        first = parts(self._chunks[0])[0]
        scaling = None
        if dataset and ids.min() >= 0 and self._named is not None:
            precision = 4e-3 if first.dtype == np.float16 else 1e-4
            scaling = self._locator.scaling(dataset, x, sampled, precision)
        if scaling and self._named:
            scaling = scaling.model_copy(update={"named": self._named})
        targets, ambiguous = np.concatenate(self._targets)[chosen], np.concatenate(self._ambiguous)
        are_classes = np.isin(targets, np.arange(256)).all()
        return Rows(
            dataset=dataset,
            ids=ids[chosen],
            shape=first.shape[1:],
            scaling=scaling,
            spread=Spread.of(x[:: max(1, len(x) // 256)]),
            targets=None
            if np.isnan(targets).all()
            else targets.astype("u1" if are_classes else "f"),
            ambiguous=np.unique(ambiguous) if len(ambiguous) else None,
            non_finite=self._non_finite,
            varies=bool(dataset and not scaling and _varies(x, sampled)),
        )

    def with_sources(self, rows: Rows) -> Rows:
        """`rows()`, with the images that its unmatched inputs were augmented from. Slow."""
        is_wanted = (rows.ids < 0).mean() > STRAY_INPUTS
        if not (is_wanted and (found := self._locator.sources(self._unmatched, rows.dataset))):
            return rows
        order = np.argsort(rows.ids)
        places = order[np.searchsorted(rows.ids, found.inputs, sorter=order)]
        targets = None if rows.targets is None else rows.targets[places]
        sources = Sources(ids=found.rows, targets=targets)
        return rows.model_copy(update={"dataset": found.dataset, "sources": sources})

    def sample(self, most: int) -> tuple[Any, Ids]:
        return take(self._chunks[0], slice(most)), self._found[0][1][:most]

    def inputs(self) -> Any:
        """What went in, row for row with `rows()`; None if that was too much to hold."""
        chosen = self._selection()[1]
        held = sum(map(length, self._chunks))
        return take(_joined(self._chunks), chosen) if chosen.max() < held else None
