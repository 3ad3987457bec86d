"""A student's check of their own file: once, or again on each save."""

import os
import time
from collections.abc import Generator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from lessongrader.errors import UsageError
from lessongrader.intake.handin import HandIn
from lessongrader.intake.loading import read_hand_in
from lessongrader.pipeline import folder
from lessongrader.pipeline.grading import Grader, Options
from lessongrader.result.model import Result
from lessongrader.sandbox import support
from lessongrader.selfcheck.guess import assignment_of

_POLL_SECONDS = 0.1


def for_trusted_code(options: Options) -> Options:
    """As the instructor runs it where that is possible, and otherwise in an ordinary kernel."""
    if support.obstacle():
        return replace(options, confine=False, portable=True)
    return options


def results(
    path: Path, name: str | None, out: Path, options: Options, watch: bool
) -> Generator[Result]:
    grader = Grader(for_trusted_code(options), path, out)
    saved, hand_in = _state(path, out), _hand_in(path, out)
    if name is None:
        place = path.absolute() if path.is_dir() else path.absolute().parent
        name = assignment_of(read_hand_in(hand_in), place.name, grader.course)
    assignment = grader.course.assignment(name)
    with grader.one_by_one(assignment.datasets if watch else None) as grade:
        while True:
            result = _without_rubrics(grade(grader.job(hand_in, assignment, out)))
            folder.write_result(out, result)
            yield result
            if not watch:
                return
            saved = _next_save(path, out, saved)
            hand_in = _hand_in(path, out)


def _without_rubrics(result: Result) -> Result:
    """They state the written answers. Only a bundle is without them already."""
    exercises = tuple(
        each.model_copy(update={"answer": each.answer.model_copy(update={"rubric": ()})})
        for each in result.exercises
    )
    return result.model_copy(update={"exercises": exercises})


def _hand_in(path: Path, out: Path) -> HandIn:
    return HandIn.of(path, folder.written(out, folder.OF_ONE))


def _state(path: Path, out: Path) -> dict[bytes, tuple[int, int]]:
    """Empty while an editor has taken the file away to replace it."""
    with suppress(OSError, UsageError):
        files = [entry for entry in _hand_in(path, out).entries if entry.kind == "file"]
        return {e.location: (e.size, os.lstat(e.location).st_mtime_ns) for e in files}
    return {}


def _next_save(
    path: Path, out: Path, checked: dict[bytes, tuple[int, int]]
) -> dict[bytes, tuple[int, int]]:
    """Waits for a change that has settled. Polling also works on shared and synced folders."""
    last = checked
    while True:
        time.sleep(_POLL_SECONDS)
        now = _state(path, out)
        if now and now == last != checked:
            return now
        last = now
