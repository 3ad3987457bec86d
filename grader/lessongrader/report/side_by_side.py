"""Two students' code side by side, with what they share marked."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from lessongrader.report.page import render_page


class Side(NamedTuple):
    student: str
    sections: list[tuple[str, str]]  # title and source; lines are counted through all of them
    shared: Sequence[tuple[int, int, int]]  # each fingerprint, with its first and last line


class Line(NamedTuple):
    number: int  # in its section
    text: str
    anchor: str  # empty unless it is shared
    twin: str  # the anchor of a line like it on the other side


def render_pair(left: Side, right: Side, share: float) -> str:
    return render_page(
        "side_by_side.html",
        styles=["side_by_side.css"],
        share=share,
        sides=[
            (left.student, list(_sections(left, "a", right, "b"))),
            (right.student, list(_sections(right, "b", left, "a"))),
        ],
    )


def _sections(own: Side, mine: str, other: Side, theirs: str) -> Iterator[tuple[str, list[Line]]]:
    there = {fingerprint: first for fingerprint, first, _ in reversed(other.shared)}
    # A statement's own fingerprint comes after those of its parts, and so decides.
    spans = {(first, last): there[fingerprint] for fingerprint, first, last in own.shared}
    twins = {at: twin for (first, last), twin in spans.items() for at in range(first, last + 1)}
    start = 0
    for title, source in own.sections:
        lines = []
        for number, text in enumerate(source.split("\n"), 1):
            at = start + number
            link = (f"{mine}{at}", f"{theirs}{twins[at]}") if at in twins else ("", "")
            lines.append(Line(number, text, *link))
        start += len(lines)
        yield title, lines
