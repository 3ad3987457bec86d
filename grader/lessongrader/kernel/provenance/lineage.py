"""Remembers what rows were made from, where their values no longer show it.

Adapters report each step that they see: an encoder, a tokeniser, an augmentation. A chain of steps
leads back to an origin, which is then recognised by its values. Steps come from TensorFlow's
threads too, often a row at a time, so origins wait until they can be looked up together.
"""

import threading
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from xxhash import xxh3_64_intdigest

from lessongrader.kernel.provenance.found import Match
from lessongrader.kernel.provenance.from_scipy import is_sparse
from lessongrader.kernel.provenance.strings import as_strings

_MOST_ROWS = 1_500_000  # that were made; the older half is then forgotten
_MOST_WAITING = 32 * 2**20  # bytes
_BLOCK = 256


class Origin(NamedTuple):
    dataset: str
    row: int
    ambiguous: bool


def keys(x: Any) -> Iterator[int]:
    """A hash for each row: of a string, or of numbers as float32 in any shape."""
    if strings := as_strings(x):
        yield from (xxh3_64_intdigest(each.encode(errors="replace")) for each in strings)
    elif isinstance(x, list):
        yield from (xxh3_64_intdigest(np.asarray(row, np.float32).tobytes()) for row in x)
    else:
        for at in range(0, x.shape[0], _BLOCK):
            block = x[at : at + _BLOCK].toarray() if is_sparse(x) else x[at : at + _BLOCK]
            rows = np.ascontiguousarray(block, np.float32).reshape(len(block), -1)
            yield from (xxh3_64_intdigest(row.data) for row in rows)


def _tokens(row: Any) -> bytes:
    """Without padding."""
    tokens = np.asarray(row, np.int32).ravel()
    return bytes(tokens[tokens != 0])


def _joined(known: tuple[int, ...], more: Sequence[int]) -> tuple[int, ...]:
    """A few are enough to show that a row is ambiguous."""
    return tuple(dict.fromkeys((*known, *more)))[:4] if known else tuple(more)


class Lineage:
    def __init__(self, locate: Callable[[Any], Match]) -> None:
        self._locate = locate
        self._lock = threading.RLock()
        # Each of these three leads to the keys of origins.
        self._made: dict[int, tuple[int, ...]] = {}
        self._sequences: dict[bytes, tuple[int, ...]] = {}
        self._cut: dict[int, dict[bytes, tuple[int, ...]]] = {}  # the sequences, by length kept
        self._origins: dict[int, Origin | None] = {}
        self._waiting: dict[int, Any] = {}
        self._waiting_bytes = 0

    def note(self, made: Any, source: Any, match: Match | None = None) -> None:
        """`made` is an array, or a list of token lists. `match` locates `source`, if known."""
        is_text = as_strings(source) is not None
        are_tokens = is_text and not is_sparse(made) and np.asarray(made[0]).dtype.kind in "iu"
        are_tokens |= isinstance(made, list)
        with self._lock:
            source_keys = list(keys(source))
            if match:
                self._place(source_keys, match)
            for row, (key, source_key) in enumerate(zip(keys(made), source_keys, strict=True)):
                if key == source_key:
                    continue
                origins = self._made.get(source_key, (source_key,))
                if origins[0] not in self._origins and origins[0] not in self._waiting:
                    self._waiting[source_key] = np.array(source[row : row + 1])
                    self._waiting_bytes += self._waiting[source_key].nbytes
                self._made[key] = _joined(self._made.get(key, ()), origins)
                if are_tokens:
                    tokens = _tokens(made[row])
                    self._sequences[tokens] = _joined(self._sequences.get(tokens, ()), origins)
                    self._cut.clear()
            if self._waiting_bytes > _MOST_WAITING:
                self._look_up()
            if len(self._made) > _MOST_ROWS:
                self._made = dict(list(self._made.items())[_MOST_ROWS // 2 :])

    def origins(self, x: Any) -> list[Origin | None] | None:
        """None if no step has been seen."""
        if not self._made:
            return None
        with self._lock:
            found = [self._made.get(key, ()) for key in keys(x)]
            if self._sequences and not all(found) and _may_be_tokens(x):
                found = [known or self._padded(row) for known, row in zip(found, x, strict=True)]
            if any(found):
                self._look_up()
            return [self._origin(each) for each in found]

    def _padded(self, row: Any) -> tuple[int, ...]:
        """The origins of tokens that were padded with 0, or cut at either end."""
        tokens = _tokens(row)
        whole, size = self._sequences.get(tokens, ()), len(tokens)
        if not row.all():
            return whole
        if size not in self._cut:
            cut = self._cut[size] = {}
            for end in (slice(size), slice(-size, None)):
                for sequence, origins in self._sequences.items():
                    cut[sequence[end]] = _joined(cut.get(sequence[end], ()), origins)
        return _joined(whole, self._cut[size].get(tokens, ()))

    def _origin(self, origin_keys: tuple[int, ...]) -> Origin | None:
        known = [origin for key in origin_keys if (origin := self._origins.get(key))]
        if len(set(known)) > 1:
            return known[0]._replace(ambiguous=True)
        return known[0] if known else None

    def _look_up(self) -> None:
        alike: dict[object, dict[int, Any]] = defaultdict(dict)
        for key, row in self._waiting.items():
            alike[row.shape, row.dtype.kind][key] = row
        self._waiting, self._waiting_bytes = {}, 0
        for rows in alike.values():
            self._place(list(rows), self._locate(np.concatenate(list(rows.values()))))

    def _place(self, row_keys: list[int], match: Match) -> None:
        name, ids, ambiguous = match
        for key, row, is_tied in zip(row_keys, ids.tolist(), ambiguous.tolist(), strict=True):
            self._origins[key] = Origin(name, row, is_tied) if name and row >= 0 else None


def _may_be_tokens(x: Any) -> bool:
    return not is_sparse(x) and x.dtype.kind in "iuf" and bool((x == np.round(x)).all())
