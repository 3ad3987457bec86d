"""Ways to grade what a test writes. Starting the grader takes seconds, so tests share batches."""

import subprocess
import sys

import jupytext
import nbformat
import pytest

import lessongrader
from lessongrader.course.catalog import Course
from lessongrader.pipeline import folder


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("LESSONGRADER_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="session")
def cli():
    def run(*arguments, **options):
        command = [sys.executable, "-m", "lessongrader", *map(str, arguments)]
        return subprocess.run(command, capture_output=True, text=True, check=False, **options)

    return run


@pytest.fixture(scope="session")
def reference():
    """The source of an exercise's reference."""
    return lambda name: Course().exercises[name].reference.read_text()


@pytest.fixture(scope="session")
def as_notebook():
    """The JSON of a notebook with the cells of a percent-format script."""
    return lambda source: nbformat.writes(jupytext.reads(source, "py:percent"))


@pytest.fixture(scope="session")
def grade_class(tmp_path_factory):
    """Grades files, given by name and content, and returns the results by student."""

    def run(files, assignment, **options):
        top = tmp_path_factory.mktemp("class")
        for name, content in files.items():
            path = top / "in" / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content if isinstance(content, bytes) else content.encode())
        out = top / "out"
        rows = lessongrader.batch(top / "in", assignment, out, lessongrader.Options(**options))
        run.out = out
        return {r.student: folder.read_result(folder.of_student(out, r.student)) for r in rows}

    return run
