"""Reads tokens back into words, by a dictionary that the student's own code holds."""

import sys
import threading
import traceback
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lessongrader.kernel.provenance.found import Found
from lessongrader.kernel.provenance.strings import TextIndex

_FEWEST = 10  # words of a dictionary, and inputs from which it is believed
_TRIAL_ROWS = 48
_LEAST_READ = 0.95  # share of the inputs; a wrong dictionary makes some texts by chance
_RESERVED = range(4)  # how many tokens may come before the first word's
Words = dict[int, str]


def students_values() -> Iterator[object]:
    """The variables of the running file and its functions, and its own objects' attributes."""
    top = vars(sys.modules["__main__"])
    stack = traceback.walk_stack(sys._current_frames()[threading.main_thread().ident or 0])
    for scope in (top, *(frame.f_locals for frame, _ in stack if frame.f_globals is top)):
        for value in list(scope.values()):
            yield value
            if type(value).__module__ == "__main__":
                yield from list(getattr(value, "__dict__", {}).values())


def _as_words(value: object) -> Words | None:
    """From words to numbers, from numbers to words, or a list of words."""
    if not isinstance(value, dict | list) or len(value) < _FEWEST:
        return None
    words = {}
    for pair in list(value.items()) if isinstance(value, dict) else enumerate(value):
        token, word = pair[::-1] if isinstance(pair[0], str) else pair
        if not (isinstance(token, int | np.integer) and isinstance(word, str)) or " " in word:
            return None
        words[int(token)] = "" if word.startswith(("<", "[")) else word  # such as <unk>
    return words


def _texts(x: NDArray[Any], words: Words, reserved: int) -> list[str]:
    rows = (row[row != 0] - reserved for row in x)
    return [" ".join(words.get(token, "") for token in row.tolist()) for row in rows]


def find_tokens(x: NDArray[Any], index: TextIndex, values: Iterable[object]) -> Found | None:
    """None unless one of `values` is a dictionary by which nearly every input is a text."""
    if x.ndim != 2 or len(x) < _FEWEST or not (x == x.round()).all():
        return None
    x = x.astype(int)
    trial = x[:: max(1, len(x) // _TRIAL_ROWS)]
    readings = [
        (index.share_held(_texts(trial, words, reserved)), words, reserved)
        for words in filter(None, map(_as_words, values))
        for reserved in _RESERVED
    ]
    share, words, reserved = max(readings, key=lambda each: each[0], default=(0, {}, 0))
    return index.find(_texts(x, words, reserved)) if share >= _LEAST_READ else None
