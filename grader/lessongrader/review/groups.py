"""Settles at once all the students who need attention for one cause."""

import builtins
import hashlib
import json
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from flask import Blueprint, abort, redirect, request, url_for
from flask.typing import ResponseReturnValue as Reply

from lessongrader.pipeline.decisions import Decisions, decide
from lessongrader.pipeline.marks import Edit, version
from lessongrader.pipeline.publisher import settlement
from lessongrader.report.text import plain
from lessongrader.report.wording import counted, number
from lessongrader.result.attention import Attention
from lessongrader.result.model import Outcome
from lessongrader.result.reasons import Cause
from lessongrader.review import entry, pages
from lessongrader.review.state import Member
from lessongrader.review.visit import Visit, Work

# Their remedy is another command, or each mark's own page.
_ELSEWHERE = {
    Attention.UNFINISHED,
    Attention.GRADER_ERROR,
    Attention.OUTDATED_MARK,
    Attention.LATE,
    Attention.TIME_UNKNOWN,
}
# Their causes hold nothing of a student's.
_NAMELESS = {Attention.UNDECIDED, Attention.UNVERIFIED, Attention.SIMILAR_CODE}

routes = Blueprint("groups", __name__, url_prefix="/groups")


class Group(NamedTuple):
    id: str
    reason: Attention
    cause: str  # as this marker may see it
    members: list[tuple[Member, Cause]]
    is_settled: bool


class Check(NamedTuple):
    """One on which some of a group lack points."""

    id: str
    title: str
    max_points: float
    students: int


def groups_of(visit: Visit) -> list[Group]:
    """The open ones first, then by gravity and by size."""
    found: dict[tuple[bool, Attention, str], dict[str, tuple[Member, Cause]]] = {}
    for member in visit.members():
        row = member.standing.row
        for is_settled, causes in enumerate((row.causes, row.settled)):
            for cause in causes:
                if cause.reason not in _ELSEWHERE:
                    key = bool(is_settled), cause.reason, cause.shared
                    found.setdefault(key, {})[member.handle] = member, cause
    groups = [
        Group(_digest(key), key[1], _shown(visit, *key[1:]), list(members.values()), key[0])
        for key, members in found.items()
    ]
    gravity = list(Attention)
    return sorted(groups, key=lambda g: (g.is_settled, gravity.index(g.reason), -len(g.members)))


@routes.route("/<id>", methods=["GET", "POST"])
def group(id: str) -> Reply:
    visit = Visit.current()
    found = next((each for each in groups_of(visit) if each.id == id), None)
    if found is None:
        abort(404, "That group has been settled, or a regrade has changed it.")
    if request.method != "POST":
        checks = [] if found.is_settled else _checks(visit, found)
        tickets = {member.handle: _ticket(member, cause) for member, cause in found.members}
        return pages.render("group", visit, group=found, checks=checks, tickets=tickets)
    if fault := _decide(visit, found):
        abort(422, fault)
    visit.review.publish(wait=False)
    return redirect(url_for("review.overview"), 303)


def _decide(visit: Visit, group: Group) -> str:
    """Returns why nothing was stored, if so."""
    ticked = dict(each.partition(":")[::2] for each in request.form.getlist("student"))
    chosen = [(member, cause) for member, cause in group.members if member.handle in ticked]
    works = {member.handle: visit.open(member.handle) for member, _ in chosen}
    if len(chosen) < len(ticked) or any(ticked[m.handle] != _ticket(m, c) for m, c in chosen):
        return (
            "A regrade or another marker has changed this group. Load the page again, then decide."
        )
    if not chosen:
        return "Choose at least one student."
    awards = {}
    for check in _checks(visit, group) if "award" in request.form else ():
        if text := request.form.get(f"points:{check.id}", "").strip():
            if (points := entry.points_in(text, check.max_points)) is None:
                return f"Give “{check.title}” from 0 to {number(check.max_points)} points."
            awards[check.id] = points
    reason = plain(request.form.get("comment", "")).strip()
    if "award" in request.form and not (awards and reason):
        return "Give the points of at least one check, and a reason. The students will see it."
    edits = [
        edit for member, _ in chosen for edit in _edits(visit, works[member.handle], awards, reason)
    ]
    if edits:
        students = counted(len({each.key for each in edits}), "student")
        visit.store(edits, f"Stored {counted(len(edits), 'override')} for {students}.")
    if group.reason is not Attention.UNDECIDED:  # those leave the list once they have their points
        _settle(visit, chosen, reopen=group.is_settled)
    return ""


def _edits(visit: Visit, work: Work, awards: Mapping[str, float], reason: str) -> Iterator[Edit]:
    member, lacking = work.member, _lacking(visit, work.member)
    for check in work.result.checks:
        if check.id in lacking and awards.get(check.id, -1) >= check.points:
            mark = member.targets[check.id].mark(awards[check.id], reason)
            mark = mark.model_copy(update={"marker": visit.marker.name})
            yield Edit(member.key, check.id, mark, version(visit.marks.get(member.key, check.id)))


def _settle(visit: Visit, members: Sequence[tuple[Member, Cause]], reopen: bool) -> None:
    def change(decisions: Decisions) -> Decisions:
        changes = {}
        for member, cause in members:
            digest = settlement(cause, member.standing.work, visit.marks.of(member.student))
            others = tuple(each for each in decisions.of(member.key).settled if each != digest)
            changes[member.key] = {"settled": others if reopen else (*others, digest)}
        return decisions.changed(changes)

    decide(visit.review.out, change)


def _lacking(visit: Visit, member: Member) -> set[str]:
    """The checks that are not passed, and that nobody has decided for this student alone."""
    short = {
        check.id for check in member.standing.row.checks if check.outcome is not Outcome.PASSED
    }
    return {id for id in short & member.targets.keys() if visit.is_open(member, id)}


def _checks(visit: Visit, group: Group) -> list[Check]:
    counts: Counter[tuple[str, str, float]] = Counter()
    for member, cause in group.members:
        row, lacking = member.standing.row, _lacking(visit, member)
        titles = {each.name: each.title for each in row.exercises}
        for check in row.checks if row.score is not None else ():
            title = f"{titles.get(check.exercise, check.exercise)}: {check.title}"
            is_meant = group.reason is not Attention.UNDECIDED or title == cause.shared
            if check.id in lacking and is_meant:
                counts[check.id, title, member.targets[check.id].max_points] += 1
    is_graded = group.reason is not Attention.SIMILAR_CODE  # which never changes a grade
    return [Check(*check, students) for check, students in counts.items() if is_graded]


def _ticket(member: Member, cause: Cause) -> str:
    """Changes when the verdicts do, so that no decision falls on what its marker has not seen."""
    return _digest((cause, [target.basis for target in member.targets.values()]))


def _shown(visit: Visit, reason: Attention, cause: str) -> str:
    """An error's text may hold a name, and the name of Python's own error does not."""
    if not visit.marker.hide_names or reason in _NAMELESS:
        return cause
    kind = cause.partition(":")[0]
    return kind if hasattr(builtins, kind) else ""


def _digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:16]
