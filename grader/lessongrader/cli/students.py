"""`start` and `check`."""

import shlex
import sys
from contextlib import closing
from pathlib import Path
from typing import Annotated

import typer

from lessongrader.cli import options as o
from lessongrader.cli.outcome import require_score
from lessongrader.cli.progress import progress_bar
from lessongrader.defaults import FEEDBACK

app = typer.Typer()


@app.command()
def start(
    name: Annotated[str, typer.Argument(help="A lesson or an exercise; see `list`.")],
    script: Annotated[bool, typer.Option("--script", help="A script, not a notebook.")] = False,
    out: Annotated[
        Path, typer.Option("--out", "-o", metavar="DIR", help="Where the files go.")
    ] = Path(),
    course: o.CourseFolder = None,
) -> None:
    """Write a starter with the task and its data. Overwrites nothing."""
    from lessongrader.selfcheck import workspace

    files = workspace.start(name, out, script, course)
    for path, written in files.items():
        typer.echo(f"Wrote {path}" if written else f"Kept your {path}")
    words = [next(iter(files)).as_posix(), *(["--course", course.as_posix()] if course else [])]
    typer.echo(f"For feedback: lessongrader check {shlex.join(words)}")


@app.command()
def check(
    path: Annotated[Path, typer.Argument(help="Your notebook or script, or the folder it is in.")],
    assignment: Annotated[
        str | None,
        typer.Option("--assignment", "-a", metavar="NAME", help="If the file does not say."),
    ] = None,
    watch: Annotated[bool, typer.Option("--watch", help="Check again on each save.")] = False,
    out: o.Out = FEEDBACK,
    no_cache: o.NoCache = False,
    course: o.CourseFolder = None,
) -> None:
    """Check your own work, and see what to fix first."""
    from rich.console import Console

    from lessongrader.course.bundle import Bundle
    from lessongrader.delivery.lines import line
    from lessongrader.pipeline.grading import Options
    from lessongrader.report.terminal import print_result
    from lessongrader.selfcheck.saved_file import results

    bundle = (None if course else Bundle.installed()) or Bundle(assignment="")
    options = Options(
        time_limit=bundle.time_limit,
        memory_limit=bundle.memory_limit,
        cache=not no_cache,
        course=course,
    )
    report = (out / "report.html").resolve()
    with closing(results(path, assignment, out, options, watch)) as checked:
        with progress_bar("Checking"):
            result = next(checked)
        while True:
            if not watch:
                require_score(result)
            print_result(Console(), result)
            for note in result.notes:
                typer.echo(f"Note: {line(note)}")
            typer.echo(f"Report: {report}")
            if not watch:
                break
            typer.echo("Watching for the next save. Ctrl+C stops.\n")
            result = next(checked)
    if sys.stdin.isatty() and sys.stdout.isatty() and typer.confirm("Open the report?"):
        typer.launch(report.as_uri())
