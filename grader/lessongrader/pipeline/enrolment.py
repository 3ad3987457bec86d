"""Who joins a class and who leaves it, and what becomes of their marks."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from itertools import count
from pathlib import Path
from typing import NamedTuple

from lessongrader.errors import UsageError
from lessongrader.intake import canvas_names
from lessongrader.intake.handin import HandIn
from lessongrader.intake.roster import folded
from lessongrader.intake.sanitize import listed
from lessongrader.pipeline import folder, ownership, unfinished
from lessongrader.pipeline.decisions import decide, read_decisions
from lessongrader.pipeline.marks import MarkFile, check_folder
from lessongrader.pipeline.publisher import Publisher
from lessongrader.pipeline.roll import Roll, Student, read_roll, write_roll
from lessongrader.pipeline.versioned import DamagedError


class Place(NamedTuple):
    """A hand-in's place in the class."""

    student: Student
    before: Student | None  # the same person, if the class had them


def earlier_students(out: Path, roll: Roll, replace: bool) -> tuple[Student, ...]:
    """Checks that the folder can take a batch of this assignment."""
    ownership.require_ours(out / name for name in (folder.ROLL, folder.INDEX, folder.GRADES))
    check_folder(out, roll)
    decisions = read_decisions(out)
    if not (out / folder.ROLL).exists():
        students = out / folder.STUDENTS
        files = (each for each in students.rglob("[!.]*") if not each.is_dir())
        for path in [students] if students.is_file() else files:
            if path.name not in folder.OF_STUDENT or not ownership.is_ours(path):
                raise ownership.refusal(path)
        return ()
    try:
        before = read_roll(out)
    except DamagedError:
        return ()
    if before.assignment != roll.assignment and not replace:
        raise UsageError(
            f"{out} holds a class graded on {before.assignment}. Choose another --out, or give "
            "--replace to grade these hand-ins in its place."
        )
    if (decisions.deadline or decisions.students) and not before.questions.keys() & roll.questions:
        raise UsageError(
            f"{out} holds your deadline or adjustments for {before.assignment}. "
            "Choose another --out."
        )
    return before.students


def places(hand_ins: Sequence[HandIn], earlier: Sequence[Student]) -> list[Place]:
    """One for each hand-in, under an id that nobody else in the class has."""
    arrivals = [Student.model_validate(each, from_attributes=True) for each in hand_ins]
    same: dict[int, Student] = {}
    for identity in _IDENTITIES:
        free, matched = defaultdict(list), set(same.values())
        for student in earlier:
            if student not in matched and (fact := identity(student)):
                free[fact].append(student)
        for index, arrival in enumerate(arrivals):
            if index not in same and len(found := free[identity(arrival)]) == 1:
                same[index] = found.pop()
    taken = {folded(each.id) for each in earlier}
    placed = []
    for index, arrival in enumerate(arrivals):
        before = same.get(index)
        if before and (arrival.site == "plain" or folded(arrival.id) == folded(before.id)):
            student = before if arrival.site == "plain" else _with_id(arrival, before.id)
        else:
            ids = (arrival.id if n == 1 else f"{arrival.id}-{n}" for n in count(1))
            student = _with_id(arrival, next(id for id in ids if folded(id) not in taken))
        taken.add(folded(student.id))
        placed.append(Place(student, before))
    return placed


def _with_id(student: Student, id: str) -> Student:
    return student.model_copy(update={"id": id})


def _upload(student: Student) -> str:
    """It stays the same when anonymous grading ends, and whichever member stands for a group."""
    is_canvas = student.site == "canvas"
    return canvas_names.attachment(student.feedback_prefix, student.site_id) if is_canvas else ""


# What shows two hand-ins to be one student's, surest first. By the last, a file that is named
# after a student's id takes the place of what they uploaded.
_IDENTITIES: tuple[Callable[[Student], Hashable], ...] = (
    lambda each: (each.key, each.site_id),
    lambda each: (each.site, each.site_id),
    _upload,
    lambda each: each.site_id if each.site == "plain" else each.id,
)


def record(out: Path, roll: Roll, placed: Sequence[Place], earlier: Sequence[Student]) -> None:
    """Makes `roll` the class. The caller holds the folder's lock."""
    _move_records(out, {b.key: s.key for s, b in placed if b and b.key != s.key})
    write_roll(out, roll)
    staying = {folded(each.id) for each in roll.students}
    for student in earlier:
        if folded(student.id) not in staying:
            folder.remove_student(out, student.id)


def drop(out: Path, names: Sequence[str]) -> list[str]:
    """Takes students out of the class, and returns their ids. Their marks are kept."""
    read_roll(out)  # before the lock, which would create a mistyped folder
    with folder.locked(out):
        roll = read_roll(out)
        known = {each.key for each in roll.students}
        new = {id: key for key, id in unfinished.read(out).students.items() if key not in known}
        leaving = [roll.student(name) for name in names if name not in new]
        _leave(out, roll, leaving)
        for id in new.keys() & names:
            folder.remove_student(out, id)
            unfinished.end(out, [new[id]])
        Publisher(out).publish()
    return [*(each.id for each in leaving), *(name for name in names if name in new)]


def move(out: Path, old: str, new: str) -> Student:
    """`old` is a student, who leaves the class, or the key of marks that belong to nobody."""
    read_roll(out)
    with folder.locked(out):
        roll = read_roll(out)
        receiver = roll.student(new)
        recorded = {*MarkFile(out).read().students, *read_decisions(out).students}
        unowned = recorded - {each.key for each in roll.students}
        leaving = [] if old in unowned else [roll.student(old)]
        if receiver in leaving:
            raise UsageError(f"{old} and {new} are the same student.")
        _move_records(out, {leaving[0].key if leaving else old: receiver.key})
        _leave(out, roll, leaving)
        Publisher(out).publish()
    return receiver


def _leave(out: Path, roll: Roll, leaving: Sequence[Student]) -> None:
    staying = tuple(each for each in roll.students if each not in leaving)
    record(out, roll.model_copy(update={"students": staying}), (), leaving)
    unfinished.end(out, (each.key for each in leaving))


def _move_records(out: Path, keys: dict[str, str]) -> None:
    """From each key to its value. Nothing is moved if that would replace a mark."""
    if not keys:
        return
    file = MarkFile(out)
    with file.lock:
        marks = file.read()
        students, history = dict(marks.students), dict(marks.history)
        for old, new in keys.items():
            if both := students.get(old, {}).keys() & students.get(new, {}).keys():
                raise UsageError(
                    f"Both {old} and {new} have a mark for {listed(sorted(both))}. "
                    "Remove one of each in `review` first."
                )
            if old in students:
                students[new] = students.get(new, {}) | students.pop(old)
            if old in history:
                history[new] = history.get(new, {}) | history.pop(old)
        if students != marks.students:
            file.write(marks.model_copy(update={"students": students, "history": history}))
    decide(out, lambda decisions: decisions.moved(keys))
