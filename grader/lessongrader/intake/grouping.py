"""Tells versions of one answer from parts of one answer, and lists the ways to run them.

Where that is unclear, grading decides: files are parts if together they earn more than apart.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, islice, product

from lessongrader.course.catalog import Assignment
from lessongrader.intake import quotas
from lessongrader.intake.assembly import clash
from lessongrader.intake.file_names import FileName
from lessongrader.intake.programs import code_lines, own_lines
from lessongrader.intake.submission import Submission

_DEFINED = re.compile(r"(?:def|class) +(\w+)")
_NAMED_IN_TASK = re.compile(r"(\w+)\(")


@dataclass(frozen=True)
class Selection:
    """Programs to run as one, by path and in order."""

    paths: tuple[str, ...]
    leaves_out_a_version: bool
    clashing: tuple[str, ...]  # other parts, which a likelier selection could not run with these


@dataclass(frozen=True, eq=False)
class _Candidate:
    path: str
    name: FileName
    lines: frozenset[str]
    functions: frozenset[str]  # those that the task asks for
    is_notebook: bool

    def is_version_of(self, other: "_Candidate") -> bool:
        if self.functions and self.functions == other.functions:
            return True
        if self.name.part and other.name.part and self.name.part != other.name.part:
            return False
        shorter = min(len(self.lines), len(other.lines))
        return (
            self.name.base == other.name.base
            or bool(self.functions & other.functions)
            or 2 * len(self.lines & other.lines) > shorter
        )

    @property
    def likelihood(self) -> tuple[object, ...]:
        """Orders versions by how likely each is the one meant."""
        name = self.name
        marks = not name.is_aside, name.is_final, name.is_revised
        return *marks, self.is_notebook, len(self.lines), name.number


def _asked_functions(program: Submission, assignment: Assignment | None) -> frozenset[str]:
    """The functions that a task names and the program defines at its top level."""
    tasks = "\n".join(each.task for each in assignment.exercises) if assignment else ""
    defined = (found[1] for line in code_lines(program) if (found := _DEFINED.match(line)))
    return frozenset(defined) & frozenset(_NAMED_IN_TASK.findall(tasks))


def selections(
    programs: Mapping[str, Submission], files: Mapping[str, bytes], assignment: Assignment | None
) -> Iterator[Selection]:
    """The likeliest first. `programs` is in running order."""
    exercises = assignment.exercises if assignment and len(assignment.exercises) > 1 else ()
    everything = [
        _Candidate(
            path=path,
            name=FileName.of(path, [each.name for each in exercises]),
            lines=frozenset(map(str.strip, own_lines(program))),
            functions=_asked_functions(program, assignment),
            is_notebook=program.kind == "notebook",
        )
        for path, program in programs.items()
    ]
    current = [
        each
        for each in everything
        if not any(o.name.supersedes(each.name) and o.is_version_of(each) for o in everything)
    ]
    ways = (tuple(each for each in current if each in way) for way in _ways(current))
    clashing: tuple[str, ...] = ()
    for way in islice(dict.fromkeys(ways), quotas.SELECTIONS_RUN):
        paths = tuple(each.path for each in way)
        others = sorted({*clashing} - {*paths}) if {*paths} <= {*clashing} else []
        yield Selection(paths, _leaves_out_a_version(way, everything), tuple(others))
        if clash(paths, files):
            clashing += paths


def _ways(candidates: Sequence[_Candidate]) -> Iterator[Sequence[_Candidate]]:
    """One version of each main part; then each file alone, unless all are parts; then all."""
    groups = _versions(candidates)
    main = [group for group in groups if not group[0].name.is_aside] or groups
    if any(group[0].is_notebook for group in main):
        main = [group for group in main if group[0].is_notebook or group[0].name.part]
    yield from islice(product(*main), quotas.PROGRAMS_RUN)
    parts = {each.name.part for each in candidates}
    if len(parts) == 1 or not all(parts):
        yield from ([each] for each in chain(*groups))
    yield candidates


def _versions(candidates: Sequence[_Candidate]) -> list[list[_Candidate]]:
    """The versions of each part, the likeliest first."""
    groups: list[list[_Candidate]] = []
    for each in candidates:
        joined = [group for group in groups if any(map(each.is_version_of, group))]
        groups = [group for group in groups if group not in joined]
        groups.append(sorted([each, *chain(*joined)], key=lambda c: c.likelihood, reverse=True))
    return groups


def _leaves_out_a_version(way: Sequence[_Candidate], everything: Sequence[_Candidate]) -> bool:
    """A script that has nothing in common with the notebooks is taken for a tool."""
    notebooks_only = all(each.is_notebook for each in way)
    return any(
        other.is_notebook or not notebooks_only or any(map(other.is_version_of, way))
        for other in everything
        if other not in way
    )
