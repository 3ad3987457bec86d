"""Puts a starter and its data in a student's folder, and overwrites nothing."""

import os
from collections.abc import Mapping
from pathlib import Path

from lessongrader.course.catalog import Course
from lessongrader.course.starter import starter_notebook, starter_script
from lessongrader.errors import UsageError


def start(name: str, out: Path, script: bool, course_folder: Path | None) -> dict[Path, bool]:
    """Each file, the starter first, and whether it was written."""
    course = Course(course_folder)
    assignment = course.assignment(name)
    file = f"{assignment.file_stem}.{'py' if script else 'ipynb'}"
    if os.path.lexists(out / file):
        raise UsageError(f"{out / file} exists and is left as it is. Pass --out for a fresh one.")
    render = starter_script if script else starter_notebook
    starter = render(assignment.exercises, course.root if course_folder else None, assignment.name)
    return add_missing(out, {file: starter.encode(), **assignment.files(course.datasets)})


def add_missing(folder: Path, files: Mapping[str, bytes]) -> dict[Path, bool]:
    written = {}
    for name, content in files.items():
        path = folder / name
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            if is_new := not os.path.lexists(path):
                with path.open("xb") as file:
                    file.write(content)
        except OSError as error:
            raise UsageError(f"Cannot write {path}: {error.strerror}.") from error
        written[path] = is_new
    return written
