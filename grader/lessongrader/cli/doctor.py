"""`doctor`."""

import typer

from lessongrader import user_cache
from lessongrader.cli import options as o
from lessongrader.cli.destination import require_writable
from lessongrader.cli.progress import progress_bar
from lessongrader.errors import LessongraderError, UsageError

app = typer.Typer()


@app.command()
def doctor(course: o.CourseFolder = None) -> None:
    """Try each protection on this host, and show its devices and library versions."""
    from lessongrader import versions
    from lessongrader.course.catalog import Course
    from lessongrader.doctor import packages
    from lessongrader.doctor.examination import examine
    from lessongrader.pipeline import host

    typer.echo(", ".join(f"{name} {version}" for name, version in versions.libraries().items()))
    if wanted := Course(course).packages:
        typer.echo(f"For this course: {', '.join(packages.require(wanted))}")
    with progress_bar("Trying the protections"):
        found = examine(course)
    typer.echo(f"Devices: {', '.join(found.devices) or 'CPU'}")
    typer.echo(f"Submissions at a time: {host.default_jobs()}")
    typer.echo(f"Cache: {user_cache.folder()}")
    try:
        require_writable(user_cache.folder())
    except UsageError as error:
        typer.echo(f"  {error} Every run starts afresh until {user_cache.VARIABLE} names another.")
    typer.echo("A submission tried to")
    for attempt, stopped in found.stopped.items():
        typer.echo(f"  {attempt:<40}{'stopped' if stopped else 'NOT STOPPED'}")
    if not all(found.stopped.values()):
        raise LessongraderError(
            "Some protections do not hold here. Grade only code that you trust."
        )
