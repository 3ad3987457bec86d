"""The instructor's answer key."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from lessongrader.course.settings import Claim
from lessongrader.report.listing import Listing
from lessongrader.report.page import render_page
from lessongrader.report.prose import markdown
from lessongrader.result.model import Result


class Reading(NamedTuple):
    label: str
    value: float | None  # None if the run gave no such figure
    side: Literal["below", "within", "above"] | None  # of the claim's range, if it has one


@dataclass(frozen=True)
class Solution:
    """One exercise's reference, graded."""

    result: Result
    model_answer: str
    claims: Sequence[Claim]

    @property
    def has_full_marks(self) -> bool:
        return self.result.score == self.result.max_score

    @property
    def figures(self) -> dict[str, float]:
        return {k: v for each in self.result.exercises for k, v in each.figures.items()}

    def readings(self, claim: Claim) -> list[Reading]:
        figures = self.figures
        base = figures.get(claim.minus) if claim.minus else 0
        return [
            _reading(
                claim,
                f"{label}, less {claim.minus}" if claim.minus else label,
                None if base is None or label not in figures else figures[label] - base,
            )
            for label in claim.figures
        ]

    def claims_by(self, author: str) -> list[Claim]:
        return [claim for claim in self.claims if claim.by == author]

    @property
    def contradicted(self) -> list[Claim]:
        """What the model answer says, and this run does not bear out."""
        return [
            claim
            for claim in self.claims_by("answer")
            if any(r.value is None or r.side in ("below", "above") for r in self.readings(claim))
        ]


def _reading(claim: Claim, label: str, value: float | None) -> Reading:
    if value is None or (claim.low is None and claim.high is None):
        return Reading(label, value, None)
    if claim.low is not None and value < claim.low:
        return Reading(label, value, "below")
    is_above = claim.high is not None and value > claim.high
    return Reading(label, value, "above" if is_above else "within")


def render(title: str, solutions: Sequence[Solution], seconds: float) -> str:
    return render_page(
        "answer_key.html",
        styles=["student.css", "answer_key.css"],
        title=title,
        solutions=solutions,
        seconds=seconds,
        listing_of=Listing,
        markdown=markdown,
    )
