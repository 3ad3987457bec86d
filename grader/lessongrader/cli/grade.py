"""`list`, `grade`, `batch` and `demo`."""

import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import lessongrader
from lessongrader import bundled
from lessongrader.cli import options as o
from lessongrader.cli.destination import require_writable
from lessongrader.cli.outcome import conclude
from lessongrader.cli.progress import progress_bar
from lessongrader.defaults import FEEDBACK
from lessongrader.errors import LessongraderError, UsageError

if TYPE_CHECKING:
    from lessongrader import Options

app = typer.Typer()


@app.command("list")
def list_assignments(course: o.CourseFolder = None) -> None:
    """Show the lessons and exercises that --assignment takes."""
    from lessongrader.course.catalog import Course

    found = Course(course)
    for lesson, exercises in found.lessons.items():
        typer.echo(f"{lesson:<22}{found.assignment(lesson).title}")
        for exercise in exercises:
            typer.echo(f"  {exercise.name:<20}{exercise.title}")
    for name, exercises in found.assignments.items():
        typer.echo(f"{name:<21} {', '.join(each.name for each in exercises)}")


@app.command()
@o.runs_code("no_cache", "no_accelerate", "device")
def grade(
    options: "Options",
    path: Annotated[Path, typer.Argument(help="A notebook, a script, a folder or a zip.")],
    assignment: o.AssignmentName,
    out: o.Out = FEEDBACK,
    min_score: Annotated[
        str, typer.Option(metavar="POINTS|N%", help="Exit with 1 if the score is lower.")
    ] = "0",
    junit: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Also write JUnit XML.", dir_okay=False)
    ] = None,
) -> None:
    """Grade one submission: DIR/result.json and DIR/report.html."""
    from lessongrader.result.threshold import Threshold

    least = Threshold.parse(min_score)
    if junit:
        require_writable(junit.parent)
    with progress_bar("Grading"):
        result = lessongrader.grade(path, assignment, out, options)
    conclude(result, path, out, least, junit)


@app.command()
@o.runs_code("jobs", "no_cache", "no_accelerate", "device", "cluster")
def batch(
    options: "Options",
    path: Annotated[
        Path, typer.Argument(help="A folder or zip of hand-ins, or a site's download.")
    ],
    assignment: o.AssignmentName,
    out: o.Out = Path("graded"),
    replace: Annotated[
        bool, typer.Option("--replace", help="Drop the students who are not among these hand-ins.")
    ] = False,
) -> None:
    """Grade a class, or add to it: DIR/grades.csv, DIR/index.html and DIR/students/."""
    _batch(path, assignment, out, options, replace)


@app.command()
def demo(
    out: o.Out = Path("lessongrader-demo"),
    unconfined: o.Unconfined = False,
    course: o.CourseFolder = None,
) -> None:
    """Grade a small sample class, with real training.

    With --course, the class is the sample submissions of that course's first exercise.
    """
    from lessongrader.selfcheck.saved_file import for_trusted_code

    if course:
        from lessongrader.authoring.samples import sample_class

        with sample_class(course) as (path, name):
            options = lessongrader.Options(confine=not unconfined, course=course)
            _batch(path, name, out, options, replace=True)
        return
    if not bundled.SAMPLE_CLASS.is_dir():
        raise UsageError("A students' bundle has no sample class. Install the project itself.")
    _batch(
        bundled.SAMPLE_CLASS,
        bundled.sample_assignment(),
        out,
        for_trusted_code(lessongrader.Options(confine=not unconfined)),
        replace=True,
    )


def _batch(path: Path, assignment: str, out: Path, options: "Options", replace: bool) -> None:
    from rich.console import Console

    from lessongrader.report.terminal import print_class, print_lines

    notices: list[str] = []
    with progress_bar("Grading") as progress:
        rows = lessongrader.batch(
            path, assignment, out, options, progress, replace=replace, notify=notices.append
        )
    print_class(Console(), rows)
    print_lines(Console(), notices)
    out = out.resolve()
    typer.echo(f"Class page: {out / 'index.html'}")
    typer.echo(f"Grades:     {out / 'grades.csv'}")
    typer.echo(f"Reports:    {out / 'students'}")
    if any(row.score is not None and row.total is None for row in rows):
        typer.echo(f"To mark the written answers: lessongrader review {shlex.quote(str(out))}")
    if any(row.status == "grader-error" for row in rows):
        raise typer.Exit(LessongraderError.exit_code)
