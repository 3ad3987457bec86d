"""The TOML files of a course, and how they are read."""

import tomllib
from pathlib import Path
from typing import Annotated, Literal, TypeVar

from pydantic import Field, StringConstraints, ValidationError

from lessongrader.errors import UsageError
from lessongrader.value import Value

Settings = TypeVar("Settings", bound=Value)
# A name, with extras and versions if need be. No option, URL or path: pip is given it.
Requirement = Annotated[
    str, StringConstraints(pattern=r"^[A-Za-z0-9][\w.-]*(\[[\w,.-]+\])?( ?[<>=!~]=? ?[\w.*]+,?)*$")
]


class DataSpec(Value):
    """A registered data set: a CSV table, a `.npz` of arrays, or a folder of images."""

    title: str
    file: Path  # from the course's root
    classes: tuple[str, ...] = ()  # names of the labels 0, 1, 2 ...; none if targets are numbers
    label: str | None = None  # the column of a table that is to be predicted
    text: str | None = None  # the column of raw text, which is then the only input
    ignore: tuple[str, ...] = ()  # columns of a table that are no features, such as an id
    series: bool = False  # a table whose rows are equal steps in time, the earliest first
    # A CSV of further rows from the same source, which no submission is given. Models are scored
    # on them too, which is far less noisy than the student's own small test set.
    fresh: Path | None = None
    # Served as `keras.datasets.<this>`, not as a file.
    keras: Literal["mnist", "fashion_mnist", "cifar10", "cifar100"] | None = None


class CourseSettings(Value):
    lessons: dict[str, tuple[str, ...]]
    assignments: dict[str, tuple[str, ...]] = {}  # lessons and exercises that are graded as one
    datasets: dict[str, DataSpec] = {}
    bundled: tuple[str, ...] = ()  # data sets of the bundled course that this one uses too
    # What submissions may import beyond the grader's own libraries, as pip names them.
    packages: tuple[Requirement, ...] = ()


class MistakeSpec(Value):
    """A typical error of one exercise, which its checks name by `charge`, `advise` or `match`."""

    title: str
    fix: str


class Claim(Value):
    """Something that the lesson or the model answer says, to be set beside what was measured."""

    text: str
    figures: tuple[str, ...] = ()  # labels that the checks give to `figure`
    low: float | None = None  # the range that the claim gives each of them, if it gives one
    high: float | None = None
    minus: str | None = None  # a figure to subtract from each of them first
    by: Literal["lesson", "answer"] = "lesson"


class ExerciseSettings(Value):
    rubric: tuple[str, ...]
    datasets: tuple[str, ...] = ()
    frameworks: Annotated[tuple[Literal["keras", "pytorch"], ...], Field(min_length=1)] = ("keras",)
    # Mistakes that are none here, because the task asks for them or does not care.
    allows: tuple[str, ...] = ()
    mistakes: dict[str, MistakeSpec] = {}  # its own, by id
    claims: tuple[Claim, ...] = ()
    written_only: bool = False  # it has no checks, and so no automatic points
    # Top-level constants of the reference, and the values that a right answer might give them.
    variants: dict[str, tuple[bool | int | float | str, ...]] = {}


def read_settings(path: Path, schema: type[Settings]) -> Settings:
    try:
        return schema.model_validate(tomllib.loads(path.read_text(encoding="utf-8-sig")))
    except OSError as error:
        raise UsageError(f"{path}: {error.strerror}.") from error
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise UsageError(f"{path} is not valid TOML in UTF-8: {error}.") from error
    except ValidationError as error:
        first = max(error.errors(), key=lambda found: found["type"] == "extra_forbidden")
        fix = {"missing": "is missing; add it", "extra_forbidden": "is unknown; respell or drop it"}
        key = ".".join(map(str, first["loc"]))
        problem = fix.get(first["type"], f"is wrong: {first['msg'].lower()}")
        raise UsageError(f"{path}: the key `{key}` {problem}.") from error
