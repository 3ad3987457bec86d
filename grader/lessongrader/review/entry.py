"""What the marker typed, and whether it makes a mark."""

import re
from collections.abc import Mapping
from datetime import UTC, datetime
from typing import NamedTuple, Self

from lessongrader.report.text import plain
from lessongrader.report.wording import number
from lessongrader.result.model import Mark

_POINTS = re.compile(r"\d+(?:[.,]\d{0,2})?|[.,]\d{1,2}")


class Entry(NamedTuple):
    points: str = ""
    comment: str = ""
    fault: str = ""  # why it cannot be stored

    @classmethod
    def of(cls, mark: Mark | None) -> Self:
        return cls(f"{mark.points:g}", mark.comment) if mark else cls()

    @classmethod
    def typed(cls, form: Mapping[str, str], most: float, needs_reason: bool = False) -> Self:
        entry = cls(form["points"].strip(), plain(form["comment"]).strip())
        if not _POINTS.fullmatch(entry.points) or entry.value > most:
            return entry._replace(fault=f"Give from 0 to {number(most)} points, to two decimals.")
        if needs_reason and not entry.comment:
            return entry._replace(fault="Give a reason. The student will see it.")
        return entry

    @property
    def value(self) -> float:
        return float(self.points.replace(",", "."))

    def mark(self, basis: str) -> Mark:
        """`basis` is that of the page that the marker saw, which a regrade may have overtaken."""
        return Mark(points=self.value, comment=self.comment, basis=basis, given=datetime.now(UTC))
