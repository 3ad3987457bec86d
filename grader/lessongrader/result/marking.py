"""What the instructor's marks do to a result. They never touch its automatic `score`.

A mark is filed under its target: `duel` for an exercise's written answer, `concepts.2` for one of
several questions, and a check's id, `duel/timed`, for an override.
"""

import hashlib
import json
import re
from collections.abc import Mapping
from datetime import UTC, datetime
from enum import StrEnum
from functools import lru_cache
from typing import NamedTuple

from lessongrader.result.model import Answer, Mark, Outcome, Prose, Result, ShownCell

# The address of an image in a cell's text. Version 0.1.0 left the image itself there.
_PASTED = re.compile(r"pasted-image:\d+|data:image/[\w.+-]{1,20};base64,[A-Za-z0-9+/=]*")
_FOR_MARKERS = ("marker", "answer", "file", "images")


class State(StrEnum):
    UNMARKED = "unmarked"
    MARKED = "marked"
    CHANGED = "changed"  # since it was marked
    TOO_HIGH = "too high"  # as only an edit of the file of marks can make it


class Target(NamedTuple):
    """Something that can be marked, and the digests by which a mark is known to be for it."""

    basis: str
    max_points: float
    # Of an answer. While the file is the same, a mark counts whichever passages are found in it.
    file: str = ""
    images: str = ""  # pasted into an answer
    whole: str = ""  # of one of several questions: the exercise, which may have one mark for all
    parts: tuple[str, ...] = ()  # of such an exercise: its questions

    def state_of(self, mark: Mark | None) -> State:
        if mark is None:
            return State.UNMARKED
        if mark.basis != self.basis and not (mark.file and mark.file == self.file):
            return State.CHANGED
        if mark.images and mark.images != self.images:
            return State.CHANGED
        return State.TOO_HIGH if mark.points > self.max_points else State.MARKED

    def mark(self, points: float, comment: str = "", answer: str = "") -> Mark:
        return Mark(
            points=points,
            comment=comment,
            basis=self.basis,
            given=datetime.now(UTC),
            file=self.file,
            images=self.images,
            answer=answer,
        )


def targets(result: Result) -> dict[str, Target]:
    found = {}
    program = program_cells(result)
    cells = _digest([_without_images(cell.source) for cell in program])
    pasted = {(cell.file, cell.number): cell.images for cell in program if cell.images}

    def of(answer: Answer, whole: str = "", parts: tuple[str, ...] = ()) -> Target:
        most = float(answer.max_points)
        basis = _digest(most, [_without_images(p.text).split() for p in _read(result, answer)])
        images = [
            hashlib.sha256(image).hexdigest()
            for each in _read(result, answer)
            for image in pasted.get((each.file, each.cell or 0), {}).values()
        ]
        file = _digest(most, cells) if program else ""
        return Target(basis, most, file, _digest(images) if images else "", whole, parts)

    for each in result.exercises:
        parts = each.answers if each.answer.parts else {}
        if each.answer.max_points:
            found[each.name] = of(each.answer, parts=tuple(parts))
        found |= {name: of(part, each.name) for name, part in parts.items() if part.max_points}
    for check in result.checks:
        found[check.id] = _of_check(
            result.code.digest, check.outcome, check.points, check.max_points
        )
    return found


@lru_cache(typed=True)  # most of a student's checks are alike in these
def _of_check(code: str, outcome: Outcome, points: float, max_points: float) -> Target:
    return Target(_digest(code, outcome, points, max_points), max_points)


def program_cells(result: Result) -> list[ShownCell]:
    """Helper modules are among the cells only while feedback points into them."""
    return [cell for cell in result.cells if result.cells[0].file or not cell.file]


def is_check(target: str) -> bool:
    return "/" in target


def exercise_of(target: str) -> str:
    return re.split(r"[/.]", target)[0]


def answer_text(result: Result, target: str) -> str:
    """What a mark for this target is given to; empty for a check."""
    for each in result.exercises:
        if answer := ({each.name: each.answer} | each.answers).get(target):
            return "\n\n".join(passage.text for passage in _read(result, answer))
    return ""


def state(now: Mapping[str, Target], marks: Mapping[str, Mark], target: str) -> State:
    """One mark for a whole exercise stands for its questions, until any of them gets its own."""
    if (whole := now[target].whole) and whole in marks and not _is_divided(now[whole], marks):
        target = whole
    return now[target].state_of(marks.get(target))


def marked(
    result: Result, marks: Mapping[str, Mark], now: Mapping[str, Target] | None = None
) -> Result:
    """`result` with these marks in place of any that it had. `now` is its `targets`, if known."""
    now = targets(result) if now is None else now
    states = {
        name: target.state_of(marks[name])
        for name, target in now.items()
        if name in marks and not _is_divided(target, marks)
    }
    valid = {
        name: marks[name].model_copy(update=dict.fromkeys(_FOR_MARKERS, ""))
        for name in states
        if states[name] is State.MARKED
    }
    unmarked = (
        answer
        for each in result.exercises
        for name, answer in each.answers.items()
        if name not in valid and each.name not in valid
    )
    undecided = (c for c in result.checks if c.outcome is Outcome.UNDECIDED and c.id not in valid)
    return result.model_copy(
        update={
            "marks": valid,
            "outdated_marks": tuple(name for name in states if name not in valid),
            "pending_points": sum(answer.max_points for answer in unmarked),
            "undecided_points": sum(check.max_points - check.points for check in undecided),
        }
    )


def _read(result: Result, answer: Answer) -> tuple[Prose, ...]:
    """Where no answer was found, the marker is shown all the prose, and the mark is for that."""
    return answer.passages or result.prose


def _without_images(text: str) -> str:
    return _PASTED.sub("", text) if "image" in text else text


def _is_divided(target: Target, marks: Mapping[str, Mark]) -> bool:
    return any(part in marks for part in target.parts)


def _digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:16]
