"""The submissions that `verify` grades, each with what must come of it."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from lessongrader.course.catalog import Exercise
from lessongrader.course.settings import read_settings
from lessongrader.course.starter import starter_script
from lessongrader.errors import UsageError
from lessongrader.value import Value


class Edit(Value):
    """A submission made from another by replacing text."""

    base: str = ""  # a file in valid/; by default, the reference
    replace: tuple[tuple[str, str], ...] = ()
    append: str = ""
    fails: frozenset[str] = frozenset()  # exactly these checks fail, wholly or in part
    undecided: frozenset[str] = frozenset()
    mistakes: frozenset[str] = frozenset()  # exactly these are named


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


def samples(exercise: Exercise, where: Path) -> Iterator[Sample]:
    def written(name: str, source: str) -> Path:
        path = where / exercise.name / f"{name}.py"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(source, encoding="utf-8")
        return path

    beside = exercise.reference.with_suffix("")  # a reference that needs side files is a folder
    yield Sample(exercise, "reference", beside if beside.is_dir() else exercise.reference)
    starter = written("starter", starter_script([exercise]))
    yield Sample(exercise, "starter", starter, earns_nothing=True)
    for path in sorted((exercise.samples / "valid").glob("[!._]*")):
        yield Sample(exercise, f"valid/{path.name}", path)
    file = exercise.samples / "edits.toml"
    edits = read_settings(file, Edits) if file.exists() else Edits()
    for group, named in (("wrong", edits.wrong), ("right", edits.right)):
        for name, edit in named.items():
            source = _edited(exercise, edit, f"{file}: `{group}.{name}`")
            yield Sample(exercise, f"{group}/{name}", written(f"{group}-{name}", source), edit)


def _edited(exercise: Exercise, edit: Edit, label: str) -> str:
    base = exercise.samples / "valid" / edit.base if edit.base else exercise.reference
    source = base.read_text(encoding="utf-8-sig")
    for old, new in edit.replace:
        if old not in source:
            raise UsageError(f"{label} replaces {old!r}, which is not in {base.name}.")
        source = source.replace(old, new)
    return f"{source}\n{edit.append}"
