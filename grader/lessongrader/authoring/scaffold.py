"""Adds exercises to an author's course, from a template or from the bundled course.

Each folder under fixtures/scaffold is the template of one kind of exercise. Its files go in the
exercise's folder, with these exceptions:

    reference.py, reference/   the reference, and its side files
    edits.toml, valid/         the samples
    course.toml                `bundled`, `packages` and `[datasets]`, to add to the course's own

A `make_data.py` is run once, from the course's top folder. `$title` stands for the title.
"""

import subprocess
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import tomlkit

from lessongrader import atomic
from lessongrader.bundled import ROOT, SCAFFOLD, kinds
from lessongrader.course.catalog import Course, Exercise, check_names
from lessongrader.errors import LessongraderError, UsageError
from lessongrader.run.scratch import scratch_folder

_MAKE_DATA = "make_data.py"

Files = dict[Path, bytes]


def scaffold(root: Path, lesson: str, name: str, kind: str = "classifier") -> list[Path]:
    """Starts an exercise that passes `verify`. Gives the files that it wrote."""
    if kind not in kinds():
        raise UsageError(f"There is no kind {kind!r}. Choose from: {', '.join(kinds())}.")
    exercise, template = Exercise(root, lesson, name), _read(SCAFFOLD / kind)
    wanted = tomlkit.parse(template.pop(Path("course.toml"), b"")).unwrap()
    settings = _settings(root, [exercise], wanted)
    has_side_files = any(path.parts[0] == "reference" for path in template)
    own = {}
    for path, content in template.items():
        if path.name == "task.md":
            content = _titled(content, name)
        own[_place(exercise, path, has_side_files)] = content
    shared = {exercise.folder.parent / "lesson.md": _titled(_template("lesson.md"), lesson)}
    _refuse_existing(own)
    if Path(_MAKE_DATA) in template:
        shared |= _made_data(exercise, own)
    return _write(root, settings, own | shared)


def copy(root: Path, name: str, new_name: str | None, lesson: str | None) -> list[Path]:
    """Copies a bundled exercise or lesson, with its references and samples."""
    course = Course(ROOT)  # here, --course is where the copy goes
    asked = course.assignment(name)
    if asked.name in course.lessons:
        lesson, new_name = lesson or new_name, None
    pairs = [
        (each, Exercise(root, lesson or each.lesson, new_name or each.name))
        for each in asked.exercises
    ]
    wanted = {"bundled": asked.datasets, "packages": course.packages}
    settings = _settings(root, [new for _, new in pairs], wanted)
    own: Files = {}
    shared: Files = {}
    for old, new in pairs:
        if not old.reference.is_file():
            raise UsageError("A students' bundle has nothing to copy. Install the project itself.")
        own |= {new.folder / path: content for path, content in _read(old.folder).items()}
        own |= {new.samples / path: content for path, content in _read(old.samples).items()}
        beside = _read(old.side_files) if old.side_files else {}
        beside.pop(Path(old.reference.name), None)
        own |= {_place(new, "reference" / path, True): content for path, content in beside.items()}
        own[_place(new, Path("reference.py"), bool(old.side_files))] = old.reference.read_bytes()
        above = (path for path in old.folder.parent.iterdir() if path.is_file())
        shared |= {new.folder.parent / path.name: path.read_bytes() for path in above}
    _refuse_existing(own)
    return _write(root, settings, own | shared)


def _read(folder: Path) -> Files:
    files = (path for path in sorted(folder.rglob("*")) if path.is_file())
    return {p.relative_to(folder): p.read_bytes() for p in files if p.suffix != ".pyc"}


def _template(name: str) -> bytes:
    return (SCAFFOLD / name).read_bytes()


def _titled(text: bytes, name: str) -> bytes:
    return text.replace(b"$title", name.replace("-", " ").capitalize().encode())


def _place(exercise: Exercise, path: Path, has_side_files: bool) -> Path:
    """Where a template's file belongs in the course."""
    home = exercise.reference_folder
    match path.parts:
        case ("reference.py",):
            return (home / home.name if has_side_files else home).with_suffix(".py")
        case ("reference", *rest):
            return home.joinpath(*rest)
        case ("edits.toml",) | ("valid", *_):
            return exercise.samples / path
    return exercise.folder / path


def _settings(root: Path, exercises: Sequence[Exercise], wanted: Mapping[str, Any]) -> str:
    """The course's course.toml with these additions. A data set that it has already is kept."""
    file = root / "exercises" / "course.toml"
    if file.exists():
        Course(root)  # reports what is wrong in it
    text = (file if file.exists() else SCAFFOLD / "course.toml").read_text(encoding="utf-8-sig")
    settings = tomlkit.parse(text)
    for exercise in exercises:
        settings.setdefault("lessons", {}).setdefault(exercise.lesson, []).append(exercise.name)
    check_names(
        f"Cannot add to {file}", settings["lessons"].unwrap(), settings.get("assignments", {})
    )
    known = {*settings.get("datasets", ()), *settings.get("bundled", ())}
    for key in ("bundled", "packages"):
        for name in wanted.get(key, ()):
            if name not in (*known, *settings.get(key, ())):
                settings.setdefault(key, []).append(name)
    for name, spec in wanted.get("datasets", {}).items():
        if name not in known:
            settings.setdefault("datasets", tomlkit.table(is_super_table=True))[name] = spec
    return tomlkit.dumps(settings)


def _made_data(exercise: Exercise, own: Files) -> Files:
    """Runs the script in an empty course, so that it can replace no file of the author's."""
    with scratch_folder() as top:
        for path, content in own.items():
            _save(top / path.relative_to(exercise.root), content)
        script = (exercise.folder / _MAKE_DATA).relative_to(exercise.root)
        done = subprocess.run([sys.executable, script], cwd=top, capture_output=True, text=True)
        if done.returncode:
            cause = done.stderr.strip().rpartition("\n")[2]
            raise LessongraderError(f"{_MAKE_DATA} failed, so nothing was written: {cause}")
        return {exercise.root / path: content for path, content in _read(top).items()}


def _refuse_existing(files: Files) -> None:
    for path in (path for path in files if path.exists()):
        raise UsageError(f"{path} exists already. Choose another name, or move it away.")


def _write(root: Path, settings: str, files: Files) -> list[Path]:
    """Replaces nothing but course.toml."""
    files = files | {root / "pytest.ini": _template("pytest.ini")}
    missing = [path for path in files if not path.exists()]
    for path in missing:
        _save(path, files[path])
    atomic.write(file := root / "exercises" / "course.toml", settings)
    return [file, *missing]


def _save(path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    atomic.write(path, content)
