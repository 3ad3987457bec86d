"""`review`."""

from typing import Annotated, Literal

import typer

from lessongrader.cli.options import Graded

app = typer.Typer()


@app.command()
def review(
    out: Graded,
    marker: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Once for each marker. By default, your login name."),
    ] = None,
    split: Annotated[
        Literal["students", "questions"] | None,
        typer.Option(help="Give each marker a share. By default, each takes the next free answer."),
    ] = None,
    hide_names: Annotated[
        bool, typer.Option("--hide-names", help="Start with the students' names hidden.")
    ] = False,
    port: Annotated[
        int, typer.Option(min=0, max=65535, metavar="N", help="0 takes any free one.")
    ] = 0,
) -> None:
    """Mark written answers and override checks, in your browser."""
    from lessongrader.review.server import serve
    from lessongrader.review.team import team

    def announce(addresses: dict[str, str]) -> None:
        for name, address in addresses.items():
            typer.echo(f"Open {address}" + (f" as {name}" if marker else ""))
        typer.echo("Each mark is stored as you give it. Press Ctrl+C to stop.")

    serve(out, port, team(marker or (), hide_names, split), announce)
