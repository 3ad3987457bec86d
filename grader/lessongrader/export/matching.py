"""Which rows of a gradebook belong to which hand-in. In doubt, none do."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence

from lessongrader.export.layouts import Enrolled, Layout, bare
from lessongrader.intake.canvas_names import ANONYMOUS
from lessongrader.pipeline.roll import Student


def rows_of(students: Sequence[Student], layout: Layout) -> dict[str, list[Enrolled]]:
    """By student id. A row that two hand-ins could claim goes to neither."""
    by_id = _index(layout, lambda each: [each.site_id])
    by_login = _index(layout, lambda each: each.logins)
    by_name = _index(layout, lambda each: each.names)
    by_group = _index(layout, lambda each: map(bare, each.groups))

    def is_named(student: Student) -> bool:
        return any(bare(student.name) in each.names for each in by_id[student.site_id])

    # In a team assignment the number in a Moodle name is the group's, and some participant has the
    # same. So the number alone counts only where the worksheet or the other names rule teams out.
    moodle = [each for each in students if each.site == layout.site == "moodle"]
    groups = {s.id: by_group[bare(s.name)] for s in moodle if not is_named(s)}
    individual = layout.individual or (len(groups) < len(moodle) / 2 and not any(groups.values()))

    def candidates(student: Student) -> list[Enrolled]:
        if student.site in ("plain", "blackboard"):
            return _of_one(by_login[student.site_id.casefold()])
        if student.site != layout.site or _is_anonymous(student):
            return []
        if student.site == "brightspace":  # its download and its gradebook share no id
            return _of_one(by_name[bare(student.name)])
        if student.id in groups and not individual:
            members, name = groups[student.id], bare(student.name)
            spellings = {group for each in members for group in each.groups if bare(group) == name}
            return members if name and len(spellings) == 1 else []
        return by_id[student.site_id]

    found = {student.id: candidates(student) for student in students}
    claims = Counter(each.row for rows in found.values() for each in rows)
    return {id: rows for id, rows in found.items() if all(claims[each.row] == 1 for each in rows)}


def advice(students: Sequence[Student], layout: Layout) -> str:
    """For when nobody matches."""
    if any(map(_is_anonymous, students)):
        return (
            "The download is anonymous. Post the grades in Canvas, which ends that, download the "
            "submissions again and run `batch` on them: your marks follow."
        )
    if layout.site == "brightspace" and not any(each.names for each in layout.enrolled):
        return "Export it again with the first and last names, by which the download is matched."
    if not layout.individual:
        return "If groups were renamed, download the submissions again and run `batch` on them."
    return "Is it from the same course and assignment?"


def _is_anonymous(student: Student) -> bool:
    return student.site == "canvas" and student.name == ANONYMOUS


def _of_one(rows: list[Enrolled]) -> list[Enrolled]:
    """A student in two sections has two rows."""
    return rows if len({each.site_id for each in rows}) == 1 else []


def _index(
    layout: Layout, keys: Callable[[Enrolled], Iterable[str]]
) -> defaultdict[str, list[Enrolled]]:
    index = defaultdict(list)
    for each in layout.enrolled:
        for key in set(keys(each)):
            index[key].append(each)
    return index
