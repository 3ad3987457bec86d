"""The comments given on a question, for reuse, and the marks that share one."""

import hashlib
from collections import Counter, defaultdict
from datetime import UTC, datetime
from itertools import zip_longest
from typing import NamedTuple

from lessongrader.pipeline.marks import ConflictError, Edit, version
from lessongrader.report.wording import counted, number
from lessongrader.result.model import Mark
from lessongrader.review import anonymity
from lessongrader.review.state import Member, handle_of
from lessongrader.review.team import Offer
from lessongrader.review.visit import Visit

_KEYS = "asdfgzxvb"


class Reusable(NamedTuple):
    key: str
    comment: str
    points: float  # those that mostly went with it


def comments(visit: Visit, question: str) -> list[Reusable]:
    """In the order in which each was first given, so that its key never comes to mean another."""
    first: dict[str, tuple[datetime, str]] = {}
    points: dict[str, Counter[float]] = defaultdict(Counter)
    for key in visit.marks.students:
        now = visit.marks.get(key, question)
        if now and now.comment:
            points[now.comment][now.points] += 1
        for mark in (now, *(change.before for change in visit.marks.changes(key, question))):
            if mark and mark.comment:
                given = mark.given, key
                first[mark.comment] = min(first.get(mark.comment, given), given)
    return [
        Reusable(key, comment, points[comment].most_common(1)[0][0])
        for comment, key in zip_longest(sorted(first, key=first.__getitem__), _KEYS, fillvalue="")
        if comment in points and not _tells_a_name(visit, comment, first[comment][1])
    ]


def _tells_a_name(visit: Visit, comment: str, key: str) -> bool:
    member = visit.review.members.get(handle_of(key)) if visit.marker.hide_names else None
    return member is not None and anonymity.mentions(comment, member.student)


def offer(visit: Visit, member: Member, question: str) -> Offer | None:
    mark = visit.marks.get(member.key, question)
    if not mark or not (others := _differing(visit, question, mark)):
        return None
    given = ", ".join(map(number, sorted({each.points for each in others.values()})))
    text = (
        f"That comment is on {counted(len(others), 'other answer')} with other points ({given}). "
        f"Give {'it' if len(others) == 1 else 'them all'} {number(mark.points)}?"
    )
    seen = hashlib.sha256("".join(map(version, (mark, *others.values()))).encode()).hexdigest()
    return Offer(question, member.handle, text, seen)


def accept(visit: Visit, member: Member, question: str, seen: str) -> None:
    now, mark = offer(visit, member, question), visit.marks.get(member.key, question)
    if not now or not mark or now.seen != seen:
        raise ConflictError("Some of those marks have changed since this was offered.")
    new = {"points": mark.points, "marker": visit.marker.name, "given": datetime.now(UTC)}
    edits = [
        Edit(key, question, other.model_copy(update=new), version(other))
        for key, other in _differing(visit, question, mark).items()
    ]
    visit.store(edits, f"Gave {number(mark.points)} to {counted(len(edits), 'more answer')}.")


def _differing(visit: Visit, question: str, mark: Mark) -> dict[str, Mark]:
    """The marks that count, and have this one's comment on lines of its own, but other points."""
    return {
        member.key: other
        for member in (visit.review.members.values() if mark.comment else ())
        if (other := visit.marks.get(member.key, question))
        and other.points != mark.points
        and f"\n{mark.comment}\n" in f"\n{other.comment}\n"
        and question in member.targets
        and not visit.is_open(member, question)
    }
