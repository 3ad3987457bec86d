"""Loads the course of a bundle from a temporary folder, to try it before it is shipped."""

import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from types import ModuleType
from unittest.mock import patch

from lessongrader.authoring.recording import record_all
from lessongrader.course.bundle import Bundle
from lessongrader.course.catalog import Course, Exercise
from lessongrader.course.datasets import load_all
from lessongrader.course.pruning import CheckId, Files
from lessongrader.errors import UsageError
from lessongrader.evidence.collected import Evidence
from lessongrader.judge.context import Context
from lessongrader.judge.plugin import Verdict
from lessongrader.judge.session import judge
from lessongrader.pipeline.grading import Grader, Options
from lessongrader.run.scratch import scratch_folder
from lessongrader.selfcheck.saved_file import for_trusted_code


@contextmanager
def written(files: Files) -> Iterator[Course]:
    with scratch_folder() as folder:
        for path, content in files.items():
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            (folder / path).write_bytes(content)
        yield Course(folder)


def run_references(course: Course, of: list[Exercise], bundle: Bundle) -> dict[str, Evidence]:
    """The references of another course's exercises, under this one's probes."""
    for exercise in (each for each in of if not each.reference.is_file()):
        raise UsageError(
            f"Add {exercise.reference}: `pack` runs it to keep the answers out of the bundle."
        )
    options = Options(
        time_limit=bundle.time_limit, memory_limit=bundle.memory_limit, course=course.root
    )
    work = [(each.side_files or each.reference, course.assignment(each.name)) for each in of]
    recorded = record_all(Grader(for_trusted_code(options)), work) if work else []
    return {each.name: evidence for each, evidence in zip(of, recorded, strict=True)}


def verdicts(course: Course, evidence: Mapping[str, Evidence]) -> dict[CheckId, Verdict]:
    """Of each named exercise on its own evidence."""
    found: dict[CheckId, Verdict] = {}
    for name, recorded in evidence.items():
        with _fresh_imports(course):
            judged = judge(course.assignment(name), Context(recorded, load_all(course.datasets)))
        for bug in judged.bugs:
            raise UsageError(bug)
        found |= {
            (relative(course, file), verdict.name): verdict
            for file, judging in judged.exercises.items()
            for verdict in judging.verdicts.values()
        }
    return found


def relative(course: Course, path: Path) -> PurePosixPath:
    return PurePosixPath(path.relative_to(course.root).as_posix())


@contextmanager
def _fresh_imports(course: Course) -> Iterator[None]:
    """Python would otherwise take a module of one copy of the course for that of another."""
    names = {path.stem for path in course.file.parent.rglob("*")}

    def is_of_a_course(module: ModuleType) -> bool:
        places = [getattr(module, "__file__", None), *getattr(module, "__path__", ())]
        return any(place and "exercises" in Path(place).parts[-4:] for place in places)

    def forget() -> None:
        alike = [name for name in sys.modules if name.partition(".")[0] in names]
        for name in [name for name in alike if is_of_a_course(sys.modules[name])]:
            del sys.modules[name]

    forget()
    try:
        with patch.object(sys, "path", list(sys.path)):
            yield
    finally:
        forget()
