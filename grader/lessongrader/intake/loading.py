"""Reads a hand-in into a submission. Nothing in it is executed."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from lessongrader.course.catalog import Assignment
from lessongrader.errors import UngradableError
from lessongrader.intake.assembly import assemble
from lessongrader.intake.choice import choose
from lessongrader.intake.grouping import Selection, selections
from lessongrader.intake.handin import HandIn
from lessongrader.intake.programs import is_program
from lessongrader.intake.renames import undo_canvas_renames
from lessongrader.intake.sanitize import listed
from lessongrader.intake.submission import Submission
from lessongrader.intake.unpack import unpack


@dataclass(frozen=True)
class Reading:
    """One way to take a hand-in."""

    submission: Submission
    paths: tuple[str, ...]  # of the programs in it
    leaves_out_a_version: bool


def read(path: Path) -> Submission:
    """Reads a notebook, script, folder or zip. Raises `UngradableError` with the reason."""
    return read_hand_in(HandIn.of(path))


def read_hand_in(hand_in: HandIn, assignment: Assignment | None = None) -> Submission:
    """Its likeliest reading."""
    return next(readings(hand_in, assignment)).submission


def readings(hand_in: HandIn, assignment: Assignment | None = None) -> Iterator[Reading]:
    """At least one, the likeliest first. A hand-in that cannot be read raises at once."""
    if hand_in.problem:
        raise UngradableError(hand_in.problem)
    files, left_out = unpack(hand_in.entries)
    if not any(map(is_program, files)):
        raise UngradableError(" ".join([_nothing_to_run(files), *left_out, *hand_in.notes]))
    if hand_in.site == "canvas":
        files = undo_canvas_renames(files)
    choice = choose(files)

    def reading(selection: Selection) -> Reading:
        paths = selection.paths
        notes = [*hand_in.notes, *choice.notes(paths), *left_out]
        programs = [choice.answers[path] for path in paths]
        submission = assemble(programs, files, notes, selection.clashing)
        return Reading(
            submission, paths, selection.leaves_out_a_version or choice.may_lack_the_answer
        )

    return map(reading, selections(choice.answers, files, assignment))


def _nothing_to_run(files: Mapping[str, bytes]) -> str:
    wanted = "notebook (.ipynb) or script (.py)"
    names = sorted(files)
    if not names:
        return f"The hand-in is empty: it holds no {wanted}."
    if any(name.lower().endswith((".rar", ".7z", ".tar", ".gz", ".tgz")) for name in names):
        return f"No {wanted} was handed in, only {listed(names)}. Only zip archives are opened."
    if any(name.lower().endswith(".pdf") for name in names):
        return f"No {wanted} was handed in, only {listed(names)}. A PDF cannot be run."
    return f"No {wanted} was handed in, only {listed(names)}."
