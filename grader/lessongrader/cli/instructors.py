"""`export`."""

from pathlib import Path
from typing import Annotated

import typer

from lessongrader.cli.options import Graded
from lessongrader.errors import UsageError

app = typer.Typer()


@app.command()
def export(
    out: Graded,
    gradebook: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Your Canvas gradebook or Moodle worksheet, as CSV."),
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
    from rich.console import Console

    from lessongrader.export import bundle, summary
    from lessongrader.report.terminal import print_lines

    if gradebook is None and (column is not None or out_of is not None):
        raise UsageError("--column and --out-of need --gradebook.")
    exported = bundle.export(out, gradebook, column, out_of)
    print_lines(Console(), summary.lines(exported))
    typer.echo(f"Grades:   {exported.grades.resolve()}")
    typer.echo(f"Feedback: {exported.feedback.resolve()}")
