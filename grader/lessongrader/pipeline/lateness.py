"""Whether a hand-in was late, and what that costs. No time is ever guessed."""

import math
from datetime import datetime, timedelta
from typing import NamedTuple

from lessongrader.pipeline.decisions import Deadline, Personal
from lessongrader.pipeline.roll import Student
from lessongrader.report.wording import counted
from lessongrader.result.attention import Attention
from lessongrader.result.model import Adjustment
from lessongrader.result.reasons import Cause


class Lateness(NamedTuple):
    causes: tuple[Cause, ...] = ()
    penalty: Adjustment | None = None


def time_of(student: Student, own: Personal, work: str) -> datetime | None:
    """`work` is the digest of what is now in the class."""
    if own.handed_in and own.handed_in.work == work:
        return own.handed_in.time
    return student.handed_in


def assess(
    student: Student, own: Personal, work: str, deadline: Deadline | None, full_marks: float
) -> Lateness:
    if own.never_late:
        return Lateness()
    if deadline is None:
        return Lateness((Cause(Attention.LATE),) if student.late else ())
    handed_in, due = time_of(student, own, work), own.extension or deadline.due
    if handed_in is None:
        return _without_time(student, own, deadline, full_marks)
    if handed_in <= due + timedelta(minutes=deadline.grace_minutes):
        return Lateness()
    days = math.ceil((handed_in - due) / timedelta(days=1))
    late = f"{counted(days, 'day')} late"
    extended = "the extended deadline was" if own.extension else "it was due on"
    facts = f"Handed in on {shown(handed_in)}, and {extended} {shown(due)}"
    penalty = _penalty(deadline, days, full_marks, f"{facts}: {late}.")
    return Lateness((Cause(Attention.LATE, late, f"{facts}."),), penalty)


def _without_time(student: Student, own: Personal, deadline: Deadline, full: float) -> Lateness:
    unknown = Cause(Attention.TIME_UNKNOWN)
    if student.site != "canvas":
        return Lateness((unknown,) if deadline.once or deadline.per_day else ())
    if not student.late:
        return Lateness()
    # Canvas says that the work was late, but not by how much: one day had begun, or more.
    if own.extension or deadline.grace_minutes:
        return Lateness((Cause(Attention.LATE), unknown))
    facts = "Handed in late, by the course site's record: at least 1 day late."
    penalty, late = _penalty(deadline, 1, full, facts), Cause(Attention.LATE, "at least 1 day late")
    is_settled = penalty == _penalty(deadline, 2, full, facts)
    return Lateness((late,) if is_settled else (late, unknown), penalty)


def _penalty(deadline: Deadline, days: int, full_marks: float, facts: str) -> Adjustment | None:
    points = deadline.once.points(full_marks) if deadline.once else 0
    points += days * deadline.per_day.points(full_marks) if deadline.per_day else 0
    points = min(points, deadline.at_most.points(full_marks) if deadline.at_most else full_marks)
    if not round(points, 2):
        return None
    return Adjustment(kind="late", points=-round(points, 2), reason=f"{facts} {policy(deadline)}")


def policy(deadline: Deadline) -> str:
    parts = [str(deadline.once)] if deadline.once else []
    parts += [f"{deadline.per_day} for each day or part of one"] if deadline.per_day else []
    if not parts:
        return "Late work loses nothing."
    limit = f", up to {deadline.at_most}" if deadline.at_most else ""
    return f"Late work loses {', and '.join(parts)}{limit}."


def shown(moment: datetime) -> str:
    return f"{moment.day} {moment:%b %Y at %H:%M}"
