"""`review`."""

from typing import Annotated

import typer

from lessongrader.cli.options import Graded

app = typer.Typer()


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
