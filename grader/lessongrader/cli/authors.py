"""`new`, `copy`, `inspect`, `reference`, `calibrate` and `verify`."""

import shlex
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from lessongrader import bundled
from lessongrader.cli import options as o
from lessongrader.cli.destination import require_writable
from lessongrader.cli.progress import progress_bar
from lessongrader.errors import ShortfallError, UsageError

if TYPE_CHECKING:
    from lessongrader.course.catalog import Course, Exercise
    from lessongrader.pipeline.grading import Options

app = typer.Typer()
_MOST_LISTED = 15

Names = Annotated[
    list[str] | None,
    typer.Argument(metavar="[NAME]...", help="Lessons or exercises. By default, all."),
]


def _exercises(course: "Course", names: list[str] | None) -> list["Exercise"]:
    found = (each for name in names or course.lessons for each in course.assignment(name).exercises)
    return list(dict.fromkeys(found))


@app.command()
def new(
    name: Annotated[str, typer.Argument(help="The exercise's name, such as small-convnet.")],
    course: Annotated[
        Path, typer.Option(metavar="DIR", help="Your course. It is started if there is none.")
    ],
    lesson: Annotated[str, typer.Option(metavar="NAME", help="Its lesson.")] = "lesson-1",
    kind: Annotated[
        str, typer.Option("--kind", metavar="KIND", help=f"One of: {', '.join(bundled.kinds())}.")
    ] = "classifier",
) -> None:
    """Start an exercise that passes `verify`, in a new course or in an existing one."""
    from lessongrader.authoring.scaffold import scaffold

    require_writable(course)
    _show_written(scaffold(course, lesson, name, kind), name, course)


@app.command()
def copy(
    name: Annotated[str, typer.Argument(help="A bundled lesson or exercise; see `list`.")],
    course: Annotated[
        Path, typer.Option(metavar="DIR", help="Your course. It is started if there is none.")
    ],
    new_name: Annotated[
        str | None, typer.Option("--as", metavar="NAME", help="Another name for the copy.")
    ] = None,
    lesson: Annotated[
        str | None, typer.Option(metavar="NAME", help="Its lesson. By default, as it was.")
    ] = None,
) -> None:
    """Copy a bundled exercise or lesson into your own course, ready to change."""
    from lessongrader.authoring.scaffold import copy

    require_writable(course)
    _show_written(copy(course, name, new_name, lesson), "", course)


def _show_written(paths: list[Path], name: str, course: Path) -> None:
    for path in paths[:_MOST_LISTED]:
        typer.echo(path)
    if len(paths) > _MOST_LISTED:
        typer.echo(f"and {len(paths) - _MOST_LISTED} more files")
    words = ["lessongrader", "verify", name, "--course", str(course)]
    typer.echo(f"Next: {shlex.join(filter(None, words))}")


@app.command()
@o.runs_code("no_cache")
def inspect(
    options: "Options",
    path: Annotated[Path, typer.Argument(help="A notebook, a script, a folder or a zip.")],
    assignment: Annotated[
        str | None,
        typer.Option("--assignment", "-a", metavar="NAME", help="Also show what its probes got."),
    ] = None,
    save: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Store it all, for `pytest --evidence`.")
    ] = None,
) -> None:
    """Run a submission and show what was recorded, as checks would see it."""
    from lessongrader import atomic
    from lessongrader.authoring.inspection import describe
    from lessongrader.authoring.recording import record
    from lessongrader.course.datasets import load_all
    from lessongrader.judge.context import Context
    from lessongrader.pipeline.grading import Grader

    if save and (save.suffix != ".json" or not save.parent.is_dir()):
        raise UsageError(f"--save takes a .json file in a folder that exists, not {save}.")
    grader = Grader(options, path)
    with progress_bar("Running"):
        submission, evidence = record(grader, path, grader.course.assignment(assignment))
    if save:
        atomic.write(save, evidence.model_dump_json())
    context = Context(evidence, load_all(grader.course.datasets))
    typer.echo(describe(submission, context, probes=bool(assignment)))
    if not assignment:
        typer.echo("To see what an exercise's probes got, give --assignment.", err=True)


@app.command()
@o.runs_code("jobs", "device", device="auto")
def reference(
    options: "Options",
    name: Annotated[str, typer.Argument(help="A lesson or an exercise; see `list`.")],
    out: o.Out = Path("answer-keys"),
) -> None:
    """Train the reference solutions, and write the instructor's answer key: DIR/NAME.html."""
    from lessongrader.authoring.reference_runs import write_answer_key
    from lessongrader.pipeline.grading import Grader

    require_writable(out)
    grader = Grader(replace(options, cache=False), out)
    assignment = grader.course.assignment(name)
    with progress_bar("Training") as progress:
        page, solutions = write_answer_key(grader, assignment, out, progress)
    typer.echo(f"Answer key: {page.resolve()}")
    if lacking := [each.result.assignment for each in solutions if not each.has_full_marks]:
        raise ShortfallError(f"The reference lacks full marks in {', '.join(lacking)}.")


@app.command()
@o.runs_code("jobs", "device")
def calibrate(
    options: "Options",
    names: Names = None,
    runs: Annotated[int, typer.Option(min=5, help="Runs of the reference for each exercise.")] = 30,
) -> None:
    """Derive the accepted bands from runs of the reference and its variants."""
    from lessongrader.authoring.calibrate import calibrate
    from lessongrader.pipeline.grading import Grader

    grader = Grader(options)
    exercises = _exercises(grader.course, names)
    with progress_bar("Calibrating") as progress:
        found = calibrate(grader, exercises, runs, progress)
    for exercise in exercises:
        if (calibration := found.get(exercise)) is None:
            typer.echo(f"{exercise.name}: no check uses a band, so there is nothing to calibrate")
            continue
        typer.echo(f"{exercise.name}: {calibration.runs} runs, written to {exercise.bands}")
        for name, band in calibration.bands.items():
            typer.echo(f"  {name}: {band.low:.4g} to {band.high:.4g} (mean {band.mean:.4g})")


@app.command()
@o.runs_code("jobs", "no_cache", "device")
def verify(
    options: "Options",
    names: Names = None,
    seeds: Annotated[
        int, typer.Option(min=0, max=999, help="Also run the reference on this many unseen seeds.")
    ] = 0,
) -> None:
    """Check that right answers get full marks, and that wrong ones fail the right checks."""
    from lessongrader.authoring.verify import verify
    from lessongrader.pipeline.grading import Grader

    grader = Grader(options)
    with progress_bar("Verifying") as progress:
        report = verify(grader, _exercises(grader.course, names), seeds, progress)
    for exercise, found in report.items():
        typer.echo(f"{exercise.name}: {found.graded} submissions, {'NOT ' * bool(found.faults)}ok")
        for fault in found.faults:
            typer.echo(f"  {fault}")
    if any(found.faults for found in report.values()):
        raise typer.Exit(1)
