"""Starts an exercise that already passes `verify`, and its course if there is none."""

from pathlib import Path

import tomlkit

from lessongrader import atomic, bundled
from lessongrader.course.catalog import Course, Exercise, check_names
from lessongrader.errors import UsageError

_TEMPLATES = bundled.ROOT / "fixtures" / "scaffold"
_DATASET = "mnist"  # what the template's exercise trains on


def scaffold(root: Path, lesson: str, name: str) -> list[Path]:
    """Gives the files that it wrote. It replaces none, and only adds to `course.toml`."""
    exercise, file = Exercise(root, lesson, name), root / "exercises" / "course.toml"
    if file.exists():
        Course(root)  # a mistake in it is told as anywhere else
    settings = tomlkit.parse(
        (file if file.exists() else _TEMPLATES / "course.toml").read_text(encoding="utf-8-sig")
    )
    settings.setdefault("lessons", {}).setdefault(lesson, []).append(name)
    check_names(f"Cannot add to {file}", settings["lessons"].unwrap())
    if _DATASET not in (*settings.get("datasets", ()), *settings.get("bundled", ())):
        settings.setdefault("bundled", []).append(_DATASET)

    own = {
        "task.md": exercise.folder / "task.md",
        "exercise.toml": exercise.folder / "exercise.toml",
        "checks.py": exercise.checks,
        "reference.py": exercise.reference,
        "edits.toml": exercise.samples / "edits.toml",
    }
    shared = {"lesson.md": exercise.folder.parent / "lesson.md", "pytest.ini": root / "pytest.ini"}
    for path in (path for path in own.values() if path.exists()):
        raise UsageError(f"{path} exists already. Choose another name, or move it away.")
    wanted = own | {template: path for template, path in shared.items() if not path.exists()}
    for template, path in wanted.items():
        title = (lesson if template == "lesson.md" else name).replace("-", " ").capitalize()
        path.parent.mkdir(parents=True, exist_ok=True)
        text = (_TEMPLATES / template).read_text(encoding="utf-8")
        atomic.write(path, text.replace("$title", title))
    atomic.write(file, tomlkit.dumps(settings))
    return [file, *wanted.values()]
