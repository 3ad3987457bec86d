"""`deadline`, `extend` and `adjust`."""

import math
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime, time
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from lessongrader.cli.instructors import Students, say
from lessongrader.cli.options import Graded
from lessongrader.errors import UsageError

if TYPE_CHECKING:
    from lessongrader.pipeline.publisher import Standing

app = typer.Typer()

Remove = Annotated[bool, typer.Option("--remove", help="Take it back.")]
_PENALTY = "POINTS|N%"


@app.command()
def deadline(
    out: Graded,
    due: Annotated[
        str | None, typer.Option(metavar="TIME", help='On the site\'s clock: "2026-10-05 23:59".')
    ] = None,
    per_day: Annotated[
        str | None, typer.Option(metavar=_PENALTY, help="Taken off for each day or part of one.")
    ] = None,
    once: Annotated[
        str | None, typer.Option(metavar=_PENALTY, help="Taken off any late work, once.")
    ] = None,
    at_most: Annotated[
        str | None, typer.Option(metavar=_PENALTY, help="The most that lateness costs.")
    ] = None,
    grace: Annotated[
        int | None, typer.Option(min=0, max=10**6, metavar="MINUTES", help="Not yet late.")
    ] = None,
    times: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="A Moodle worksheet, or a CSV of student and time."),
    ] = None,
    remove: Remove = False,
) -> None:
    """Set or show the due date and the late policy. Options that you leave out stay as they are."""
    from lessongrader.export import hand_in_times
    from lessongrader.export.summary import lateness_lines
    from lessongrader.pipeline.decisions import Deadline, Penalty, decide, read_decisions
    from lessongrader.pipeline.roll import read_roll

    roll, new = read_roll(out), read_decisions(out).deadline
    fields: dict[str, object] = {} if due is None else {"due": _moment(due)}
    fields |= {} if grace is None else {"grace_minutes": grace}
    for name, text in {"per_day": per_day, "once": once, "at_most": at_most}.items():
        if text is not None:
            penalty = Penalty.parse(text)
            fields[name] = penalty if penalty.amount else None
    if fields and remove:
        raise UsageError("--remove takes no due date or policy.")
    if fields and not new and due is None:
        raise UsageError("There is no due date yet. Give it with --due.")
    if fields:
        new = Deadline.model_validate(dict(new or ()) | fields)
    if times:
        hand_in_times.store(out, hand_in_times.from_file(times, roll), _publish(out))
    new = None if remove else new
    decide(out, lambda decisions: decisions.model_copy(update={"deadline": new}))
    say(lateness_lines(new, [each.row for each in _publish(out)]))


@app.command()
def extend(
    out: Graded,
    students: Students,
    until: Annotated[str | None, typer.Option(metavar="TIME", help="Their own due date.")] = None,
    waive: Annotated[bool, typer.Option("--waive", help="Never count them as late.")] = False,
    remove: Remove = False,
) -> None:
    """Give students an extension."""
    from lessongrader.pipeline.decisions import read_decisions
    from lessongrader.pipeline.lateness import shown

    if (until is not None) + waive + remove != 1:
        raise UsageError("Give one of --until, --waive and --remove.")
    extension = None if until is None else _moment(until)
    if extension and (usual := read_decisions(out).deadline) and extension < usual.due:
        raise UsageError(f"That is before the due date, {usual.due:%Y-%m-%d %H:%M}.")
    grades = _decide_for(out, students, {"extension": extension, "never_late": waive})
    own = f"Due on {shown(extension)}" if extension else "Never late" if waive else "No extension"
    say([f"{own}:", *grades])


@app.command()
def adjust(
    out: Graded,
    students: Students,
    points: Annotated[
        str | None, typer.Option(metavar="N", help="Added to the grade; -2 takes two off.")
    ] = None,
    reason: Annotated[str, typer.Option(metavar="TEXT", help="The student sees it.")] = "",
    remove: Remove = False,
) -> None:
    """Adjust a whole grade. It takes the place of that student's earlier adjustment."""
    from lessongrader.intake.sanitize import storable
    from lessongrader.result.model import Adjustment

    if (points is not None) == remove:
        raise UsageError("Give either --points and --reason, or --remove.")
    adjustment = None
    if points is not None:
        if not reason.strip():
            raise UsageError("Give a --reason. The student will see it.")
        why = storable(reason.strip())
        adjustment = Adjustment(kind="instructor", points=_points(points), reason=why)
    say(_decide_for(out, students, {"adjustment": adjustment}))


def _points(text: str) -> float:
    try:
        points = float(text.replace(",", "."))
    except ValueError:
        points = math.nan
    if not math.isfinite(points):
        raise UsageError(f"--points takes a number such as 1.5 or -2, not {text!r}.")
    return round(points, 2)


def _moment(text: str) -> datetime:
    from lessongrader.intake.times import read_time

    try:
        return read_time(text, default=time(23, 59))
    except ValueError as error:
        raise UsageError(str(error)) from error


def _decide_for(out: Path, names: Sequence[str], fields: Mapping[str, object]) -> list[str]:
    """Gives the lines that show these students' grades afterwards."""
    from lessongrader.pipeline.decisions import decide
    from lessongrader.pipeline.roll import read_roll

    keys = {each.key for each in map(read_roll(out).student, names)}
    decide(out, lambda decisions: decisions.changed(dict.fromkeys(keys, fields)))
    return [line for each in _publish(out) if each.student.key in keys for line in _grade(each)]


def _publish(out: Path) -> list["Standing"]:
    from lessongrader.pipeline import folder
    from lessongrader.pipeline.publisher import Publisher

    with folder.locked(out):
        return Publisher(out).publish()


def _grade(standing: "Standing") -> Iterator[str]:
    from lessongrader.report.wording import number

    row = standing.row
    grade = "not graded" if row.score is None else "not final until `review` is finished"
    if row.total is not None and row.max_total is not None:
        grade = f"{number(row.total)} / {number(row.max_total)}"
    yield f"{row.student}: {grade}" + (f" ({row.note})" if row.note else "")
    yield from (f"{each.points:+g}: {each.reason}" for each in row.adjustments)
