"""What the instructor has decided beyond the marks: the deadline, extensions and adjustments."""

import math
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Self

from filelock import FileLock
from pydantic import Field, NaiveDatetime

from lessongrader import atomic
from lessongrader.errors import UsageError
from lessongrader.pipeline.folder import DECISIONS
from lessongrader.pipeline.versioned import Versioned, read_versioned
from lessongrader.report.wording import counted, number
from lessongrader.result.model import Adjustment
from lessongrader.value import Value


class Penalty(Value):
    amount: float = Field(ge=0)
    percent: bool  # of full marks

    @classmethod
    def parse(cls, text: str) -> Self:
        try:
            amount = float(text.strip().removesuffix("%").replace(",", "."))
        except ValueError:
            amount = math.nan
        if not 0 <= amount <= (100 if "%" in text else 1e6):
            raise UsageError(
                f"A penalty is points (2) or a share of full marks (10%), not {text!r}."
            )
        return cls(amount=amount, percent="%" in text)

    def points(self, full_marks: float) -> float:
        return self.amount * full_marks / 100 if self.percent else self.amount

    def __str__(self) -> str:
        if self.percent:
            return f"{number(self.amount)}% of full marks"
        return counted(self.amount, "point")


class Deadline(Value):
    due: NaiveDatetime
    grace_minutes: int = Field(default=0, ge=0)
    once: Penalty | None = None
    per_day: Penalty | None = None  # for each day that has begun
    at_most: Penalty | None = None


class HandInTime(Value):
    """From a worksheet. It holds only for the work that was in the class then."""

    time: NaiveDatetime
    work: str  # a digest


class Personal(Value):
    """For one student."""

    extension: NaiveDatetime | None = None
    never_late: bool = False
    handed_in: HandInTime | None = None
    adjustment: Adjustment | None = None
    settled: tuple[str, ...] = ()  # digests of the causes for attention that were dealt with


class Decisions(Versioned):
    deadline: Deadline | None = None
    students: dict[str, Personal] = {}  # by student's key

    def of(self, key: str) -> Personal:
        return self.students.get(key) or Personal()

    def changed(self, changes: Mapping[str, Mapping[str, object]]) -> Self:
        """With new values for some fields of some students."""
        new = {key: self.of(key).model_copy(update=fields) for key, fields in changes.items()}
        kept = {key: each for key, each in (self.students | new).items() if each != Personal()}
        return self.model_copy(update={"students": kept})

    def moved(self, keys: Mapping[str, str]) -> Self:
        """From each key to its value, whose own decisions come first."""
        blank = dict(Personal())
        changes: dict[str, dict[str, object]] = {}
        for old, new in keys.items():
            own = {name: value for name, value in self.of(new) if value != blank[name]}
            changes |= {old: blank, new: dict(self.of(old)) | own}
        return self.changed(changes)


def read_decisions(out: Path) -> Decisions:
    if not (out / DECISIONS).exists():
        return Decisions()
    advice = "It was left as it is: mend it, or restore a copy."
    return read_versioned(out / DECISIONS, Decisions, advice)


def decide(out: Path, change: Callable[[Decisions], Decisions]) -> None:
    # Not the folder's lock, which a regrade holds for as long as it runs.
    with FileLock(out / ".decisions.lock"):
        before = read_decisions(out)
        if (after := change(before)) != before:
            atomic.write(out / DECISIONS, after.model_dump_json(indent=1))
