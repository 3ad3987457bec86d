"""The markers of a review, and each one's share of the work."""

import getpass
import secrets
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal, NamedTuple

from lessongrader.errors import UsageError
from lessongrader.report.text import one_line

Split = Literal["students", "questions"]


class Offer(NamedTuple):
    """To give one answer's points to the others that have its comment."""

    question: str
    handle: str
    text: str
    seen: str  # a digest of all those marks


class Notice(NamedTuple):
    """What a marker's last action did, for the page that follows it."""

    text: str
    at: datetime
    offer: Offer | None = None


@dataclass
class Marker:
    name: str
    hide_names: bool = False
    split: Split | None = None
    place: int = 0  # in the team
    team_size: int = 1
    token: str = field(default_factory=lambda: secrets.token_urlsafe(24))
    notice: Notice | None = None

    def share(self, question: str, questions: Sequence[str], handles: Sequence[str]) -> set[str]:
        """The students whose answers to this question are this marker's to mark."""
        if self.split == "students":
            # In blocks, so that a late hand-in moves at most one student to each neighbour.
            start, end = (len(handles) * (self.place + n) // self.team_size for n in (0, 1))
            return set(sorted(handles)[start:end])
        if self.split == "questions":
            groups = min(len(questions), self.team_size)
            if questions.index(question) % groups != self.place % groups:
                return set()
        return set(handles)


def team(names: Sequence[str], hide_names: bool, split: Split | None) -> list[Marker]:
    names = [one_line(name) for name in names] or [_login()]
    if not all(names) or len({name.casefold() for name in names}) < len(names):
        raise UsageError("Give each --marker a name, and no two the same.")
    if split and len(names) < 2:
        raise UsageError("--split needs a --marker for each of two or more markers.")
    return [Marker(name, hide_names, split, place, len(names)) for place, name in enumerate(names)]


def _login() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # a container's user may have no name
        return "instructor"
