"""Recognises rows that are given as strings: texts, paths of image files, and categories."""

import re
import zlib
from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lessongrader.course.datasets import DataSet
from lessongrader.evidence.scaling import Floats
from lessongrader.kernel.provenance.found import Found

Named = dict[int, tuple[str, ...]]
_NUMBER = (int, float, np.number, np.bool_)
_FEWEST_CLEANED = 10  # inputs from which cleaning is believed; fewer may be the student's own
_LEAST_KEPT = 0.25  # share of a text's words that cleaning leaves


def as_strings(x: Any) -> list[str] | None:
    """None unless each row is one string."""
    if not (isinstance(x, np.ndarray) and x.dtype.kind in "OSUT" and x.size == len(x) > 0):
        return None
    given = x.ravel().tolist()
    if not isinstance(given[0], str | bytes):
        return None
    return [
        each.decode(errors="replace") if isinstance(each, bytes) else str(each) for each in given
    ]


def coded(cells: NDArray[Any], tables: Iterable[DataSet]) -> tuple[Floats, Named | None]:
    """A table with words in it as numbers, and the words of each such column by their codes.

    Those are None if some words are no table's categories, and so have a hash for a code.
    """
    known = sorted((words for table in tables for words in table.categories.values()), key=len)
    x, named, is_known = np.empty(cells.shape, np.float32), {}, True
    for index, column in enumerate(cells.T):
        codes: dict[str, int] = {}
        if words := {cell for cell in column if isinstance(cell, str)}:
            named[index] = tuple(next((each for each in known if words <= set(each)), ()))
            is_known &= bool(named[index])
            codes = {word: zlib.crc32(word.encode(errors="replace")) >> 18 for word in words}
            codes |= {word: code for code, word in enumerate(named[index])}
        x[:, index] = [
            codes[cell] if isinstance(cell, str) else cell if isinstance(cell, _NUMBER) else np.nan
            for cell in column
        ]
    return x, named if is_known else None


def stems(text: str) -> set[str]:
    """The first letters of its words, which lower case, stemming and most cleaning leave alone."""
    return {word[:4] for word in re.findall(r"[^\W\d_]{2,}", text.casefold())}


def _grouped(keys: Iterable[Iterable[Hashable]]) -> dict[Hashable, list[int]]:
    """For each key, the rows that have it."""
    rows = defaultdict(list)
    for row, own in enumerate(keys):
        for key in own:
            rows[key].append(row)
    return dict(rows)


def _found(candidates: Sequence[Sequence[int]]) -> Found | None:
    ids = np.array([rows[0] if rows else -1 for rows in candidates], np.int32)
    ambiguous = np.array([len(rows) > 1 for rows in candidates])
    return Found(ids, ambiguous) if (ids >= 0).mean() >= 0.5 else None


def _letters(text: str) -> str:
    return re.sub(r"[\W_]+", "", text.casefold())


class TextIndex:
    def __init__(self, data: DataSet) -> None:
        self._texts: NDArray[Any] = data.x
        self._by_letters = _grouped([_letters(text)] for text in data.x)
        self._is_cleaned = False

    @cached_property
    def _stems(self) -> list[set[str]]:
        return [stems(text) for text in self._texts]

    @cached_property
    def _by_stem(self) -> dict[Hashable, set[int]]:
        return {stem: set(rows) for stem, rows in _grouped(self._stems).items()}

    def find(self, texts: list[str]) -> Found | None:
        equal = [self._by_letters.get(_letters(text), []) for text in texts]
        if not self._is_cleaned and (all(equal) or len(texts) < _FEWEST_CLEANED):
            return _found(equal)
        # Where words were dropped, a text may have become equal to another row's.
        holding = [self._holding(text) for text in texts]
        found = _found([list(dict.fromkeys(a + b)) for a, b in zip(equal, holding, strict=True)])
        self._is_cleaned |= found is not None
        return found

    def share_held(self, texts: list[str]) -> float:
        """Of these texts, the share whose words are all in one row."""
        return sum(bool(self._holding(text)) for text in texts) / len(texts)

    def _holding(self, text: str) -> list[int]:
        """The rows that have all its words, the shortest first."""
        words = stems(text)
        known = sorted((self._by_stem[each] for each in words & self._by_stem.keys()), key=len)
        if len(known) <= 0.7 * len(words):
            return []
        rows = sorted(set.intersection(*known), key=lambda row: (len(self._stems[row]), row))
        return rows if rows and len(known) >= _LEAST_KEPT * len(self._stems[rows[0]]) else []


class FileIndex:
    """By content, since a student may copy the files into folders of another split."""

    def __init__(self, data: DataSet) -> None:
        self._by_content = _grouped([picture.content] for picture in data.pictures)

    def find(self, paths: list[str]) -> Found | None:
        return _found([self._rows(path) for path in paths])

    def _rows(self, path: str) -> list[int]:
        try:
            return self._by_content.get(Path(path).read_bytes(), []) if Path(path).is_file() else []
        except (OSError, ValueError):
            return []
