"""The instructor's page for a class."""

from collections.abc import Sequence
from urllib.parse import quote

from lessongrader.report import tally
from lessongrader.report.page import render_page
from lessongrader.result.row import Row


def render_index(rows: Sequence[Row]) -> str:
    """One HTML file that opens from disk, beside the `students` folder that it links into."""
    return render_page(
        "classroom.html",
        styles=["classroom.css"],
        script="roster.js",
        title=rows[0].title if rows else "No submissions",
        rows=rows,
        tally=tally,
        report_address=_report_address,
    )


def _report_address(row: Row) -> str:
    # An id comes from a file name, which need not be UTF-8.
    return f"students/{quote(row.student, safe='', errors='surrogateescape')}/report.html"
