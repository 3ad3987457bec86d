"""The student's report."""

from functools import cache

from lessongrader.report import priority
from lessongrader.report.listing import Listing
from lessongrader.report.overrides import as_decided
from lessongrader.report.page import render_page
from lessongrader.report.prose import Renderer
from lessongrader.result.model import Result, ShownCell, Status


def render(result: Result) -> str:
    """One HTML file, with no script, that makes no request."""
    stored, result = result, as_decided(result)
    return render_page(
        "student.html",
        styles=["student.css"],
        result=result,
        total=stored.total,
        override_points=stored.override_points,
        fix=priority.first_fix(result),
        advice=priority.advice(result),
        problem_titles=priority.PROBLEM_TITLES,
        listing=Listing(result.cells),
        markdown=Renderer(result.cells),
    )


@cache
def warm() -> None:
    """Compiles the templates and the parsers, so that a forked child need not."""
    render(
        Result(
            status=Status.GRADED,
            student="",
            assignment="",
            title="",
            score=0,
            max_score=0,
            pending_points=0,
            cells=(
                ShownCell(number=1, kind="markdown", source="# A *short* `note` on $x$"),
                ShownCell(number=2, kind="code", source="print('warm', 1)"),
            ),
        )
    )
