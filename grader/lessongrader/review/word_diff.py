"""What changed in an answer, word by word."""

import re
from difflib import SequenceMatcher
from typing import Literal

Piece = tuple[Literal["same", "removed", "added"], str]

_MOST_WORDS = 3000  # matching is quadratic at worst, so longer texts are shown whole
_WORD = re.compile(r"[\u2e80-\u9fff]\s*|[^\s\u2e80-\u9fff]+\s*")  # Chinese has no spaces


def word_diff(before: str, after: str) -> list[Piece]:
    old, new = _WORD.findall(before), _WORD.findall(after)
    if max(len(old), len(new)) > _MOST_WORDS:
        return [("removed", before), ("added", after)]
    matcher = SequenceMatcher(None, [w.strip() for w in old], [w.strip() for w in new])
    pieces: list[Piece] = []
    for tag, i, j, k, m in matcher.get_opcodes():
        if tag == "equal":
            pieces.append(("same", "".join(new[k:m])))
        else:
            pieces += [("removed", "".join(old[i:j])), ("added", "".join(new[k:m]))]
    return [piece for piece in pieces if piece[1]]
