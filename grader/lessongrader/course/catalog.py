"""Finds a course's lessons and exercises by name."""

import difflib
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from lessongrader import bundled
from lessongrader.course.given_files import read_tree
from lessongrader.course.settings import CourseSettings, DataSpec, ExerciseSettings, read_settings
from lessongrader.errors import UsageError

_NAME = re.compile(r"[a-z][a-z0-9]*(-[a-z0-9]+)*")  # of a lesson or an exercise
_QUESTION = re.compile(
    r"^\*\*Question(?: \d+)? \((?P<points>[\d.]+) points?\)\.\*\*(?P<text>.+?)(?=^\*\*Question|\Z)",
    re.M | re.S,
)


def _folder_name(name: str) -> str:
    return name.replace("-", "_")


def _text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except (OSError, UnicodeDecodeError) as error:
        raise UsageError(f"{path} must be a text file in UTF-8: {error}.") from error


def _contents(paths: Iterable[Path]) -> dict[str, bytes]:
    return {name: content for path in paths for name, content in read_tree(path).items()}


def _heading(markdown: str) -> str:
    return markdown.lstrip().partition("\n")[0].lstrip("# ").strip()


@dataclass(frozen=True)
class Question:
    text: str
    points: float


@dataclass(frozen=True)
class Exercise:
    root: Path
    lesson: str
    name: str

    def _under(self, top: str) -> Path:
        return self.root / top / _folder_name(self.lesson) / _folder_name(self.name)

    @property
    def folder(self) -> Path:
        return self._under("exercises")

    @property
    def checks(self) -> Path:
        return self.folder / "checks.py"

    @property
    def bands(self) -> Path:
        return self.folder / "bands.json"

    @property
    def reference_folder(self) -> Path:
        """It exists only if the reference needs side files."""
        return self._under("reference")

    @property
    def reference(self) -> Path:
        """A script, which lies in a folder of its own if it needs side files."""
        place = self.reference_folder
        return (place / place.name if place.is_dir() else place).with_suffix(".py")

    @property
    def side_files(self) -> Path | None:
        """The reference's folder, if it has one."""
        place = self.reference_folder
        return place if place.is_dir() else None

    @property
    def samples(self) -> Path:
        """Holds `valid/` and `edits.toml`, which `verify` grades."""
        return self._under("fixtures/submissions")

    @cached_property
    def settings(self) -> ExerciseSettings:
        return read_settings(self.folder / "exercise.toml", ExerciseSettings)

    @cached_property
    def task(self) -> str:
        return _text(self.folder / "task.md")

    @cached_property
    def introduction(self) -> str:
        """The text that the lesson's exercises share."""
        return _text(self.folder.parent / "lesson.md")

    @property
    def title(self) -> str:
        return _heading(self.task)

    @property
    def question(self) -> Question:
        """All that is asked in prose. Several questions get a numbered line each."""
        if len(asked := self.questions) == 1:
            return asked[0]
        lines = (f"{n}. {each.text} ({each.points:g})" for n, each in enumerate(asked, 1))
        return Question("\n".join(lines), sum(each.points for each in asked))

    @property
    def questions(self) -> list[Question]:
        found = list(_QUESTION.finditer(self.task))
        if not found:
            raise UsageError(
                f"{self.folder / 'task.md'}: end it with a paragraph like "
                "`**Question (3 points).** Why ...?`"
            )
        return [Question(" ".join(each["text"].split()), float(each["points"])) for each in found]

    @cached_property
    def starter(self) -> str:
        """The author's own cells, in percent format. Empty if there are none."""
        path = self.folder / "starter.py"
        return _text(path) if path.exists() else ""

    @property
    def probes(self) -> str:
        path = self.folder / "probes.py"
        return path.read_text(encoding="utf-8-sig") if path.exists() else ""


@dataclass(frozen=True)
class Assignment:
    """What is graded in one go: a lesson, a single exercise, or a choice of exercises."""

    name: str
    title: str
    exercises: tuple[Exercise, ...]

    @property
    def datasets(self) -> list[str]:
        return sorted({name for each in self.exercises for name in each.settings.datasets})

    @property
    def probes(self) -> dict[str, str]:
        """Their source, by exercise."""
        return {each.name: each.probes for each in self.exercises if each.probes}

    @property
    def file_stem(self) -> str:
        """Of a starter. With a hyphen in its name, a script could not be imported."""
        return _folder_name(self.name)

    def files(self, datasets: Mapping[str, DataSpec]) -> dict[str, bytes]:
        """What a submission finds in its working directory."""
        specs = [datasets[name] for name in self.datasets]
        return _contents(spec.file for spec in specs if not spec.keras) | self.plain_files

    @property
    def plain_files(self) -> dict[str, bytes]:
        """What is in the exercises' `files/` folders."""
        return _contents(p for each in self.exercises for p in each.folder.glob("files/[!.]*"))


def check_names(
    where: str, lessons: Mapping[str, Sequence[str]], assignments: Iterable[str]
) -> None:
    seen = set()
    keys = {f"lessons.{lesson}": (lesson, *exercises) for lesson, exercises in lessons.items()}
    for key, names in (keys | {"assignments": tuple(assignments)}).items():
        for name in names:
            if name in seen or not _NAME.fullmatch(name):
                fix = (
                    "Use each name once"
                    if name in seen
                    else "Use lower-case letters, digits and hyphens"
                )
                raise UsageError(f"{where}: the name {name!r}, under `{key}`, will not do. {fix}.")
            seen.add(name)


class Course:
    def __init__(self, root: Path | None = None) -> None:
        self.root = (root or bundled.ROOT).resolve()
        self._is_default = root is None
        self.file = self.root / "exercises" / "course.toml"
        if not self.file.exists():
            raise UsageError(
                f"{self.root} is no course: it has no exercises/course.toml. "
                "`lessongrader new` starts one."
            )
        settings = read_settings(self.file, CourseSettings)
        check_names(str(self.file), settings.lessons, settings.assignments)
        self.datasets: dict[str, DataSpec] = {
            name: spec.model_copy(
                update={
                    "file": self.root / spec.file,
                    "fresh": spec.fresh and self.root / spec.fresh,
                }
            )
            for name, spec in settings.datasets.items()
        }
        offered = Course().datasets if settings.bundled else {}
        if unknown := set(settings.bundled) - set(offered):
            raise UsageError(
                f"{self.file}: the key `bundled` names {min(unknown)!r}; "
                f"choose from {', '.join(offered)}."
            )
        self.datasets = {name: offered[name] for name in settings.bundled} | self.datasets
        self.packages = settings.packages
        self.lessons = {
            lesson: tuple(Exercise(self.root, lesson, name) for name in names)
            for lesson, names in settings.lessons.items()
            if names
        }
        self.exercises = {each.name: each for group in self.lessons.values() for each in group}
        self.assignments = {
            name: self._chosen(name, members) for name, members in settings.assignments.items()
        }

    def _chosen(self, assignment: str, members: Sequence[str]) -> tuple[Exercise, ...]:
        groups = self.lessons | {name: (each,) for name, each in self.exercises.items()}
        if not members or not set(members) <= groups.keys():
            raise UsageError(
                f"{self.file}: `assignments.{assignment}` must list lessons or exercises of this "
                f"course, not {sorted(set(members) - groups.keys()) or 'nothing'}."
            )
        return tuple(dict.fromkeys(each for name in members for each in groups[name]))

    @property
    def is_pytorch(self) -> bool:
        """Whether it trains on data in PyTorch alone."""
        training = [each.settings for each in self.exercises.values() if each.settings.datasets]
        return {settings.frameworks for settings in training} == {("pytorch",)}

    @property
    def names(self) -> list[str]:
        """All that `assignment` takes."""
        return [*self.lessons, *self.exercises, *self.assignments]

    def assignment(self, name: str | None) -> Assignment:
        """None stands for the whole course."""
        key = (name or "").strip().lower().replace("_", "-")
        if name is None:
            found = Assignment("", "", tuple(self.exercises.values()))
        elif exercises := self.lessons.get(key):
            found = Assignment(key, _heading(exercises[0].introduction), exercises)
        elif exercises := self.assignments.get(key):
            found = Assignment(key, key.replace("-", " ").capitalize(), exercises)
        elif exercise := self.exercises.get(key):
            found = Assignment(key, exercise.title, (exercise,))
        else:
            nearest = difflib.get_close_matches(key, self.names, 1, cutoff=0)
            guess = f"Did you mean {nearest[0]}? " if nearest else ""
            own = " For your own course, give --course." * self._is_default
            raise UsageError(
                f"No assignment {name!r}. {guess}`lessongrader list` shows them all.{own}"
            )
        for dataset in found.datasets:
            if dataset not in self.datasets:
                raise UsageError(
                    f"{self.file}: add `[datasets.{dataset}]`, which {key or 'an exercise'} uses."
                )
        for dataset, spec in self.datasets.items():
            if not spec.file.exists():
                raise UsageError(
                    f"{self.file}: `datasets.{dataset}.file` names no file ({spec.file}). "
                    "Give a path from the course's top folder."
                )
        return found
