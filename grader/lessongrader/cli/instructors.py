"""`review` and `export`."""

from pathlib import Path
from typing import Annotated

import typer

from lessongrader.errors import UsageError

app = typer.Typer()

Graded = Annotated[Path, typer.Argument(metavar="DIR", help="The folder that `batch` wrote.")]


@app.command()
def review(
    out: Graded,
    hide_names: Annotated[
        bool, typer.Option("--hide-names", help="Start with the students' names hidden.")
    ] = False,
    port: Annotated[
        int, typer.Option(min=0, max=65535, metavar="N", help="0 takes any free one.")
    ] = 0,
) -> None:
    """Mark written answers and override checks, in your browser."""
    from lessongrader.review.server import serve

    def announce(address: str) -> None:
        typer.echo(f"Open {address}")
        typer.echo("Each mark is stored as you give it. Press Ctrl+C to stop.")

    serve(out, port, hide_names, announce)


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
