"""`pack`, `ci` and `autograde`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from lessongrader import defaults
from lessongrader.cli import options as o
from lessongrader.cli.destination import require_writable
from lessongrader.cli.outcome import conclude
from lessongrader.defaults import FEEDBACK

app = typer.Typer()


class Service(StrEnum):
    GITHUB = "github"
    GITLAB = "gitlab"
    CLASSROOM50 = "classroom50"


class Occasion(StrEnum):
    PUSH = "push"
    GRADESCOPE = "gradescope"
    CLASSROOM50 = "classroom50"


@app.command()
def pack(
    name: Annotated[str, typer.Argument(help="A lesson or an exercise; see `list`.")],
    out: o.Out = Path("bundles"),
    min_score: Annotated[
        str, typer.Option(metavar="POINTS|N%", help="A push with a lower score fails.")
    ] = "100%",
    time_limit: o.TimeLimit = defaults.CELL_SECONDS,
    memory_limit: o.MemoryLimit = defaults.MEMORY_MB,
    gradescope_minutes: Annotated[
        int, typer.Option(min=1, max=40, help="The time-out that you set on Gradescope.")
    ] = 10,
    reveal: Annotated[
        defaults.Reveal, typer.Option(help="When Gradescope shows hidden checks' points.")
    ] = "after_published",
    course: o.CourseFolder = None,
) -> None:
    """Build the students' bundle and a Gradescope zip."""
    from lessongrader.course.bundle import Bundle
    from lessongrader.course.catalog import Course
    from lessongrader.delivery import gradescope, packing
    from lessongrader.report.wording import counted
    from lessongrader.run.limits import Limits

    Limits.asked(time_limit, memory_limit)
    require_writable(out)
    bundle = Bundle(
        assignment=name,
        min_score=min_score,
        time_limit=time_limit,
        memory_limit=memory_limit,
        gradescope_seconds=60 * gradescope_minutes,
        reveal=reveal,
    )
    packed = packing.pack(Course(course), bundle, out)
    hidden = f" and {counted(packed.hidden_checks, 'hidden check')}" * bool(packed.hidden_checks)
    typer.echo(f"For students:   {packed.student} (without references{hidden})")
    for check in packed.withheld:
        typer.echo(f"  {check} counts as hidden there: it would give an answer away.")
    typer.echo(f"For Gradescope: {packed.gradescope} (with everything: keep it private)")
    typer.echo(
        f"On Gradescope, set a time-out of {counted(gradescope_minutes, 'minute')} and at least "
        f"{(memory_limit + gradescope.GRADER_MB) / 1024:.1f} GB of memory. "
        f"A cell gets {gradescope.cell_seconds(bundle):g} s there."
    )


@app.command()
def ci(
    service: Annotated[Service, typer.Argument(help="Where students push.")],
    bundle: Annotated[
        str,
        typer.Option(
            metavar="WHERE",
            help="The students' bundle. github: OWNER/NAME@REF; gitlab: its repository's "
            "address; classroom50: its folder.",
        ),
    ],
    out: Annotated[
        Path, typer.Option("--out", "-o", metavar="DIR", help="The repository or folder to add to.")
    ] = Path(),
) -> None:
    """Write the workflow or entry point that grades each push."""
    from lessongrader.delivery import workflows

    require_writable(out)
    write = {
        Service.GITHUB: workflows.github,
        Service.GITLAB: workflows.gitlab,
        Service.CLASSROOM50: workflows.classroom50,
    }[service]
    typer.echo(f"Wrote {write(bundle, out)}")


@app.command(hidden=True)
def autograde(occasion: Occasion, path: Path, out: o.Out = FEEDBACK) -> None:
    """What a bundle's scripts run. Its settings are the bundle's, and cannot be given here."""
    from lessongrader.delivery import classroom50, gradescope, lines, unattended
    from lessongrader.result.threshold import Threshold

    if occasion is Occasion.PUSH:
        bundle = unattended.installed_bundle()
        result = unattended.graded(bundle, path, out)
        conclude(result, path, out, Threshold.parse(bundle.min_score), out / "junit.xml")
    else:
        run = gradescope.run if occasion is Occasion.GRADESCOPE else classroom50.run
        typer.echo(lines.headline(run(path)))
