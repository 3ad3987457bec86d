"""How a command that graded one submission ends."""

from pathlib import Path
from typing import TYPE_CHECKING

import typer

from lessongrader.errors import LessongraderError, UngradableError

if TYPE_CHECKING:
    from lessongrader.result.model import Result
    from lessongrader.result.threshold import Threshold


def require_score(result: "Result") -> None:
    if result.status == "ungradable":
        raise UngradableError(result.errors[0].message)
    if result.score is None:
        raise LessongraderError(result.errors[0].message)


def conclude(
    result: "Result", path: Path, out: Path, least: "Threshold", junit_file: Path | None
) -> None:
    from rich.console import Console

    from lessongrader import atomic
    from lessongrader.delivery import github, junit
    from lessongrader.report.terminal import print_result

    if junit_file:
        junit_file.parent.mkdir(parents=True, exist_ok=True)
        atomic.write(junit_file, junit.render(result))
    github.publish(result, path, least.is_met(result))
    require_score(result)
    print_result(Console(), result)
    typer.echo(f"Report: {out / 'report.html'}")
    if not least.is_met(result):
        needed = least.points(result.max_score)
        typer.echo(f"The score is below the {needed:g} needed to pass.")
        if needed > result.max_score:
            typer.echo("No score reaches that: --min-score takes points (8) or a percentage (80%).")
        raise typer.Exit(1)
