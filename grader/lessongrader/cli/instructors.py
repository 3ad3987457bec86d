"""`export`, `drop` and `move`."""

from collections.abc import Iterable
from pathlib import Path
from typing import Annotated

import typer

from lessongrader.cli.options import Graded
from lessongrader.errors import UsageError

app = typer.Typer()

Students = Annotated[list[str], typer.Argument(metavar="STUDENT...", help="Ids or names.")]


@app.command()
def export(
    out: Graded,
    gradebook: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="The site's gradebook or worksheet, as CSV."),
    ] = None,
    column: Annotated[
        str | None, typer.Option(metavar="TITLE", help="The column to fill, if it is not plain.")
    ] = None,
    out_of: Annotated[
        float | None,
        typer.Option(metavar="POINTS", help="Full marks. By default, the gradebook's maximum."),
    ] = None,
) -> None:
    """Write DIR/export/gradebook.csv and feedback.zip, for the course site."""
    from lessongrader.export import summary, uploads

    if gradebook is None and (column is not None or out_of is not None):
        raise UsageError("--column and --out-of need --gradebook.")
    exported = uploads.export(out, gradebook, column, out_of)
    say(summary.lines(exported))
    typer.echo(f"Grades:   {exported.grades.resolve()}")
    typer.echo(f"Feedback: {exported.feedback.resolve()}")


@app.command()
def drop(out: Graded, students: Students) -> None:
    """Take students out of a graded class. Their marks are kept."""
    from lessongrader.pipeline import enrolment

    say(f"Dropped {id}." for id in enrolment.drop(out, students))


@app.command()
def move(
    out: Graded,
    old: Annotated[str, typer.Argument(metavar="OLD", help="The name that the marks are under.")],
    new: Annotated[str, typer.Argument(metavar="NEW", help="The same student, in the class.")],
) -> None:
    """Give a renamed student their marks. The old name leaves the class."""
    from lessongrader.pipeline import enrolment

    say([f"The marks of {old} are now those of {enrolment.move(out, old, new).id}."])


def say(lines: Iterable[str]) -> None:
    """They may hold students' names, which must stay text in a terminal or a log."""
    from rich.console import Console

    from lessongrader.report.terminal import print_lines

    print_lines(Console(), lines)
