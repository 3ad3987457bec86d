"""What the marker typed, and whether it makes a mark."""

import re
from collections.abc import Mapping
from typing import NamedTuple, Self

from lessongrader.pipeline.marks import ConflictError, Edit, version
from lessongrader.report.text import plain
from lessongrader.report.wording import counted, number
from lessongrader.result import marking
from lessongrader.result.model import Mark
from lessongrader.review import anonymity
from lessongrader.review.visit import Visit, Work

_POINTS = re.compile(r"\d{1,6}(?:[.,]\d{0,2})?|[.,]\d{1,2}")


class Entry(NamedTuple):
    """The content of a mark's form."""

    points: str = ""
    comment: str = ""
    fault: str = ""  # why it was not stored

    @classmethod
    def of(cls, visit: Visit, work: Work, target: str) -> Self:
        mark = visit.marks.get(work.member.key, target)
        return cls(f"{mark.points:g}", visit.shown_text(work, mark.comment)) if mark else cls()


def submit(
    visit: Visit, work: Work, name: str, form: Mapping[str, str], title: str
) -> Entry | None:
    """Stores or removes the mark. Otherwise returns the entry, with the reason why not."""
    member, target = work.member, work.member.targets[name]
    entry = Entry(form.get("points", "").strip(), plain(form.get("comment", "")).strip())
    before, whose = visit.marks.get(member.key, name), f"{visit.label(member)}, {title}"
    if "remove" in form:
        mark, confirmation = None, f"Removed the mark of {whose}."
    elif fault := _fault(entry, name, target, form.get("basis", "")):
        return entry._replace(fault=fault)
    else:
        comment = _with_name(entry.comment, work, before)
        mark = target.mark(_value(entry.points), comment, marking.answer_text(work.result, name))
        mark = mark.model_copy(update={"marker": visit.marker.name})
        confirmation = f"Stored {number(mark.points)} of {number(target.max_points)} for {whose}."
    if _substance(mark) == _substance(before):
        return None  # sent twice, or left as it was
    try:
        visit.store(
            [Edit(member.key, name, mark, form.get("version", version(None)))], confirmation
        )
    except ConflictError:
        return entry._replace(fault=_overtaken(visit, work, name))
    return None


def points_in(text: str, most: float) -> float | None:
    """None unless it is a number from 0 to `most`, to two decimals."""
    return _value(text) if _POINTS.fullmatch(text) and _value(text) <= most else None


def _value(text: str) -> float:
    return float(text.replace(",", "."))


def _substance(mark: Mark | None) -> tuple[object, ...] | None:
    return (mark.points, mark.comment, mark.basis, mark.images) if mark else None


def _fault(entry: Entry, name: str, target: marking.Target, basis_seen: str) -> str:
    if basis_seen != target.basis:
        subject = "the code or the verdict" if marking.is_check(name) else "the answer"
        return f"A regrade has changed {subject} since you opened it. Look again, then save."
    if points_in(entry.points, target.max_points) is None:
        return f"Give from 0 to {number(target.max_points)} points, to two decimals."
    if marking.is_check(name) and not entry.comment:
        return "Give a reason. The student will see it."
    return ""


def _with_name(comment: str, work: Work, before: Mark | None) -> str:
    """Puts back the name that the form hid in the stored comment."""
    pattern = anonymity.name_pattern(work.member.student, work.result)
    found = pattern.search(before.comment) if before else None
    return comment.replace(anonymity.HIDDEN, found[0]) if found else comment


def _overtaken(visit: Visit, work: Work, name: str) -> str:
    marks = visit.marks = visit.review.marks.read()
    mark, changes = marks.get(work.member.key, name), marks.changes(work.member.key, name)
    who = (changes and changes[-1].marker) or "Someone"
    if who == visit.marker.name:
        who = "Another tab of yours"
    if mark is None:
        return f"{who} has removed the mark since you opened this page. Save again to give yours."
    comment = f" (“{visit.shown_text(work, mark.comment)}”)" if mark.comment else ""
    return (
        f"{who} has given {counted(mark.points, 'point')}{comment} since you opened this page. "
        "Do it again only if yours is to replace that."
    )
