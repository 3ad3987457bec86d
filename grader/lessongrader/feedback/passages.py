"""Finds the written answers. They are never scored here: they await the instructor."""

import re
from collections.abc import Mapping

from lessongrader.course.catalog import Exercise
from lessongrader.intake.submission import Passage, Submission

Position = tuple[int, int]  # cell and line

_SHORTEST_COMMENT = 40  # bytes; shorter comments label code


def prose(submission: Submission) -> list[Passage]:
    return [
        passage
        for passage in submission.passages
        if passage.kind == "markdown" or len(passage.text.encode()) >= _SHORTEST_COMMENT
    ]


def _words(text: str) -> tuple[str, ...]:
    return tuple(re.findall(r"\w+", text.casefold()))


def for_exercise(
    submission: Submission, exercise: Exercise, starts: Mapping[Exercise, Position], given: str
) -> list[Passage]:
    """The prose from an exercise's first model to the next exercise, and any at the very end.

    What only repeats the `given` text of the starter is left out.
    """
    known = {(), *map(_words, given.splitlines())}
    everything, start = prose(submission), starts.get(exercise)
    own = [p for p in everything if not known.issuperset(map(_words, p.text.splitlines()))]
    if start is None or len(starts) == 1:
        return own
    last = submission.steps[-1].cell, submission.steps[-1].first_line
    titles = [_words(each.title) for each in starts if each != exercise]
    headings = [(p.cell, p.line) for p in everything if _words(p.text.partition("\n")[0]) in titles]
    end = min((at for at in (*starts.values(), *headings) if at > start), default=last)
    near = [p for p in own if start <= (p.cell, p.line) < end]
    # After one exercise's title, the closing prose is that exercise's alone.
    closing = [p for p in own if (p.cell, p.line) >= last and not (near and end in headings)]
    return near + closing or own
