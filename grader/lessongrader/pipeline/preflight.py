"""Finds what is wrong in a course's files before anything is run, and says how to mend it."""

import ast
import difflib
from pathlib import Path

from lessongrader.course.catalog import Assignment, Course, Exercise
from lessongrader.course.datasets import load_all
from lessongrader.errors import UsageError
from lessongrader.judge.findings import KINDS


def check(course: Course, assignment: Assignment) -> None:
    load_all(course.datasets)
    for exercise in assignment.exercises:
        _ = exercise.introduction, exercise.question
        _check_allowed(exercise)
        if not exercise.settings.written_only:
            _check_python(exercise.checks)
        if (probes := exercise.folder / "probes.py").exists():
            _check_python(probes)


def _check_allowed(exercise: Exercise) -> None:
    known = [*KINDS, *exercise.settings.mistakes]
    for name in (name for name in exercise.settings.allows if name not in known):
        raise UsageError(
            f"{exercise.folder / 'exercise.toml'}: the key `allows` names {name!r}, which is no "
            f"mistake. Did you mean {difflib.get_close_matches(name, known, 1, cutoff=0)[0]}?"
        )


def _check_python(path: Path) -> None:
    try:
        ast.parse(path.read_bytes())
    except FileNotFoundError as error:
        raise UsageError(f"{path} is missing; add it.") from error
    except SyntaxError as error:
        raise UsageError(f"{path}, line {error.lineno}: {error.msg}.") from error
