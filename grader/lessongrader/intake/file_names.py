"""What a file's path says about its place in a hand-in: which version it is, or which part."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

_DRAFT = re.compile(
    r"\b(?:old(?:er)?|backups?|bak|drafts?|wip|first (?:try|attempt|version)|checkpoint$)\b"
)
_SCRATCH = re.compile(r"\b(?:scratch(?:pad)?|untitled|playground|sandbox|te?mp)\b")
_FINAL = re.compile(r"\b(?:final|latest)\b")
_NUMBERED = re.compile(r"\b(?:v|ver|version|rev|try|attempt) (\d{1,9}(?: \d{1,9})*)\b")
_REVISED = re.compile(r"\b(?:new|copy(?: of)?|fixed|updated|corrected|revised)\b")
_PART = re.compile(r"^\d\d?\b|\b(?:ex|exercise|part|task|q|question|problem|step) (?:\d+|[a-z])\b")
_SHORTEST_TELLING_WORD = 4


@dataclass(frozen=True)
class FileName:
    base: tuple[str, ...]  # its words, less those that mark a version
    part: frozenset[str]  # such as "ex 2", or an exercise's name
    number: tuple[int, ...]  # of the version
    is_draft: bool
    is_scratch: bool
    is_final: bool
    is_revised: bool  # differs from the original in a way that tells no order

    @classmethod
    def of(cls, path: str, exercises: Iterable[str] = ()) -> Self:
        stem = re.sub(r"\.(?:py|ipynb(?:\.txt|\.json)?)$", "", path, flags=re.IGNORECASE)
        stem = re.sub(r"\(\d+\)", " copy ", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", stem))
        words = re.findall(r"[^\W\d_]+|\d+", stem.casefold())
        base = text = " ".join(words)
        for mark in (_DRAFT, _FINAL, _NUMBERED, _REVISED):
            base = mark.sub("", base)
        telling = {word for word in words if len(word) >= _SHORTEST_TELLING_WORD}
        named = [name for name in exercises if telling & set(name.split("-"))]
        return cls(
            base=tuple(base.split()),
            part=frozenset([*_PART.findall(text), *named]),
            number=tuple(int(n) for found in _NUMBERED.findall(text) for n in found.split()),
            is_draft=bool(_DRAFT.search(text)),
            is_scratch=bool(_SCRATCH.search(text)) and "from scratch" not in text,
            is_final=bool(_FINAL.search(text)),
            is_revised=bool(_REVISED.search(text)),
        )

    @property
    def is_aside(self) -> bool:
        return self.is_draft or self.is_scratch

    def supersedes(self, other: Self) -> bool:
        """Whether the names leave no doubt that, of two versions, this is the one meant."""
        if self.is_draft != other.is_draft:
            return other.is_draft and not self.is_scratch
        if self.base != other.base or other.is_final or other.is_revised:
            return False
        return self.number > other.number if other.number else self.is_final
