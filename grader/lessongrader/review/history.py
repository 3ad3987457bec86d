"""Who changed a mark and when, and taking a change back."""

from collections import defaultdict
from datetime import datetime
from typing import NamedTuple

from lessongrader.pipeline.marks import ConflictError, Edit, version
from lessongrader.report.wording import counted, number
from lessongrader.result import marking
from lessongrader.result.model import Mark
from lessongrader.review.state import handle_of
from lessongrader.review.visit import Visit, Work

_ACTIONS_LISTED = 5


class Revision(NamedTuple):
    marker: str
    at: datetime
    points: float | None  # None: the mark was removed
    comment: str


class Action(NamedTuple):
    at: datetime
    text: str


def revisions(visit: Visit, work: Work, target: str) -> list[Revision]:
    """The latest first."""
    changes = visit.marks.changes(work.member.key, target)
    marks = [*(change.before for change in changes), visit.marks.get(work.member.key, target)]

    def revision(marker: str, at: datetime, mark: Mark | None) -> Revision:
        comment = visit.shown_text(work, mark.comment) if mark else ""
        return Revision(marker, at, mark.points if mark else None, comment)

    # A mark of version 0.1.0 has no change that made it.
    found = [revision(marks[0].marker, marks[0].given, marks[0])] if marks[0] else []
    found += [revision(c.marker, c.at, mark) for c, mark in zip(changes, marks[1:], strict=True)]
    return found[::-1]


def latest_actions(visit: Visit) -> list[Action]:
    actions = _undoable(visit)
    latest = sorted(actions, reverse=True)[:_ACTIONS_LISTED]
    return [Action(at, _described(visit, actions[at])) for at in latest]


def undo(visit: Visit, at: str) -> list[Edit]:
    """Takes back one of the marker's actions, except where a mark has been changed again since."""
    edits = next((each for when, each in _undoable(visit).items() if when.isoformat() == at), None)
    if not edits:
        raise ConflictError("That cannot be undone, since the mark has been changed again.")
    edits = [edit._replace(seen=version(visit.marks.get(edit.key, edit.target))) for edit in edits]
    visit.store(edits, f"Undid: {_described(visit, edits)}.")
    return edits


def _undoable(visit: Visit) -> dict[datetime, list[Edit]]:
    actions = defaultdict(list)
    for key, target, change in visit.marks.latest_changes():
        if change.marker == visit.marker.name:
            actions[change.at].append(Edit(key, target, change.before))
    return actions


def _described(visit: Visit, edits: list[Edit]) -> str:
    key, target, *_ = edits[0]
    subject = f"check {target}" if marking.is_check(target) else visit.review.title(target)
    member, mark = visit.review.members.get(handle_of(key)), visit.marks.get(key, target)
    if len(edits) > 1 or member is None:
        return f"{counted(len(edits), 'mark')} changed, {subject}"
    return f"{number(mark.points) if mark else 'no mark'} for {visit.label(member)}, {subject}"
