"""Tells the instructor how the class has changed, and of marks that belong to nobody."""

import shlex
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

from lessongrader.intake.sanitize import listed
from lessongrader.pipeline.decisions import read_decisions
from lessongrader.pipeline.marks import read_marks
from lessongrader.pipeline.publisher import Standing
from lessongrader.result.model import Mark


def after_batch(
    out: Path, standings: Sequence[Standing], added: Collection[str], kept: Collection[str]
) -> Iterator[str]:
    """`added` and `kept` are ids: new to a class that was there, and not in this batch."""
    if added:
        yield f"Added to the class ({len(added):,}): {listed(sorted(added))}."
    if kept:
        yield f"Not in this batch, and kept as they were ({len(kept):,}): {listed(sorted(kept))}."
    newcomers = defaultdict(list)
    for each in standings:
        if each.student.id in added and each.code.lines:
            newcomers[each.code.digest].append(each.student.id)
    for each in standings:
        if each.student.id in kept and len(same := newcomers[each.code.digest]) == 1:
            yield (
                f"{same[0]} has the code of {each.student.id}. If that is one student, renamed, "
                f"move the marks: {_command(out, each.student.id, same[0])}"
            )
    yield from unowned_marks(out, standings)


def unowned_marks(out: Path, standings: Sequence[Standing]) -> Iterator[str]:
    marks = read_marks(out)
    personal = read_decisions(out).students.items()
    unowned: dict[str, dict[str, Mark]] = {
        k: {} for k, own in personal if own.extension or own.never_late or own.adjustment
    }
    unowned |= {key: own for key, own in marks.students.items() if own}
    answers = defaultdict(set)
    for each in standings:
        if not unowned.pop(each.student.key, None):
            for name, target in each.targets.items():
                answers[name, target.basis].add(each.student.id)
    for key, own in unowned.items():
        fitting = set.intersection(*[answers[t, mark.basis] for t, mark in own.items()] or [set()])
        receiver = fitting.pop() if len(fitting) == 1 else "STUDENT"
        yield (
            f"The marks or decisions for {key} belong to nobody in the class. "
            f"If the student was renamed, move them: {_command(out, key, receiver)}"
        )


def _command(out: Path, old: str, new: str) -> str:
    names = ["--", old, new] if "-" in (old[0], new[0]) else [old, new]
    return shlex.join(["lessongrader", "move", str(out), *names])
