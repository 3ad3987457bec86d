"""The submissions that `verify` grades, each with what must come of it."""

import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from lessongrader.course.catalog import Course, Exercise
from lessongrader.course.settings import read_settings
from lessongrader.course.starter import starter_script
from lessongrader.errors import UsageError
from lessongrader.run.scratch import scratch_folder
from lessongrader.value import Value


class Edit(Value):
    """A submission made from another by replacing text."""

    base: str = ""  # a file in valid/; by default, the reference
    replace: tuple[tuple[str, str], ...] = ()
    append: str = ""
    without: tuple[str, ...] = ()  # patterns for side files of the reference to leave out
    fails: frozenset[str] = frozenset()  # exactly these checks fail, wholly or in part
    undecided: frozenset[str] = frozenset()
    mistakes: frozenset[str] = frozenset()  # exactly these are named
    says: str = ""  # a message holds these words
    attention: frozenset[str] = frozenset()  # of weights-from-elsewhere and predictions-differ


class Edits(Value):
    wrong: dict[str, Edit] = {}
    right: dict[str, Edit] = {}  # near misses, and work that only earns advice


@dataclass(frozen=True)
class Sample:
    exercise: Exercise
    name: str
    path: Path
    expected: Edit = Edit()  # noqa: RUF009 - immutable
    earns_nothing: bool = False


def hand_in(
    exercise: Exercise, where: Path, name: str, source: str, without: Sequence[str] = ()
) -> Path:
    """Writes a program; in a folder with the reference's side files, if there are any."""
    path = handed_in = where / exercise.name / name
    if exercise.side_files:
        left_out = shutil.ignore_patterns(exercise.reference.name, *without)
        handed_in = path.with_name(name.replace(".", "-"))
        shutil.copytree(exercise.side_files, handed_in, ignore=left_out)
        path = handed_in / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(source, encoding="utf-8")
    return handed_in


def samples(exercise: Exercise, where: Path) -> Iterator[Sample]:
    yield Sample(exercise, "reference", exercise.side_files or exercise.reference)
    starter = hand_in(exercise, where, "starter.py", starter_script([exercise]), without=["*"])
    yield Sample(exercise, "starter", starter, earns_nothing=True)
    for path in sorted((exercise.samples / "valid").glob("[!._]*")):
        if exercise.side_files and path.suffix in (".py", ".ipynb"):
            whole = hand_in(exercise, where, path.name, path.read_text(encoding="utf-8-sig"))
        else:
            whole = path
        yield Sample(exercise, f"valid/{path.name}", whole)
    file = exercise.samples / "edits.toml"
    edits = read_settings(file, Edits) if file.exists() else Edits()
    for group, named in (("wrong", edits.wrong), ("right", edits.right)):
        for name, edit in named.items():
            source = _edited(exercise, edit, f"{file}: `{group}.{name}`")
            path = hand_in(exercise, where, f"{group}-{name}.py", source, edit.without)
            yield Sample(exercise, f"{group}/{name}", path, edit)


@contextmanager
def sample_class(root: Path) -> Iterator[tuple[Path, str]]:
    """A folder with the samples of a course's first exercise as students, and its name."""
    course = Course(root)
    exercise = next(iter(course.exercises.values()), None)
    if exercise is None:
        raise UsageError(f"{course.file}: add an exercise under `lessons`.")
    with scratch_folder() as where, scratch_folder() as students:
        for sample in samples(exercise, where):
            name = Path(sample.name.replace("/", "-")).stem + sample.path.suffix
            (shutil.copytree if sample.path.is_dir() else shutil.copy)(sample.path, students / name)
        yield students, exercise.name


def _edited(exercise: Exercise, edit: Edit, label: str) -> str:
    base = exercise.samples / "valid" / edit.base if edit.base else exercise.reference
    if not base.is_file():
        raise UsageError(f"{label} starts from {base}, which is missing. Add it, or mend `base`.")
    source = base.read_text(encoding="utf-8-sig")
    for old, new in edit.replace:
        if old not in source:
            raise UsageError(f"{label} replaces {old!r}, which is not in {base.name}.")
        source = source.replace(old, new)
    return f"{source}\n{edit.append}"
