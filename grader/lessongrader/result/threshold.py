"""The least score that passes."""

import math
from dataclasses import dataclass

from lessongrader.errors import UsageError
from lessongrader.result.model import Result


@dataclass(frozen=True)
class Threshold:
    amount: float
    is_percentage: bool

    @classmethod
    def parse(cls, text: str) -> "Threshold":
        try:
            amount = float(text.strip().removesuffix("%"))
        except ValueError:
            amount = math.nan
        if not math.isfinite(amount):
            raise UsageError(f"--min-score takes points (8) or a percentage (80%), not {text!r}.")
        return cls(amount, "%" in text)

    def points(self, max_score: float) -> float:
        return round(self.amount * max_score / 100 if self.is_percentage else self.amount, 6)

    def is_met(self, result: Result) -> bool:
        return result.score is not None and result.score >= self.points(result.max_score)
