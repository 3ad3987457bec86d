"""What a bundle has pip install: of the project's dependencies, those that its assignment needs."""

import re
from collections.abc import Collection, Iterable, Sequence
from importlib.metadata import requires

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from lessongrader import versions
from lessongrader.course.catalog import Assignment

# For marking in the browser, reading a site's archive and writing a course.
_INSTRUCTORS = {"flask", "waitress", "dateparser", "tomlkit"}
# The grader follows rows and models with these, so any of the libraries below brings them all.
_DATA = {"pandas", "scikit-learn", "scipy", "seaborn", "skops", "threadpoolctl"}
_KERAS = {"tensorflow", "keras", "h5py", "ml-dtypes"}
_BY_IMPORT = {
    **dict.fromkeys(("pandas", "sklearn", "seaborn"), _DATA),
    **dict.fromkeys(("tensorflow", "keras"), _DATA | _KERAS),
    "lightgbm": _DATA | {"lightgbm"},
    "torch": _DATA,
    "scipy": {"scipy"},
    "h5py": {"h5py"},
}
_OPTIONAL = {name for names in _BY_IMPORT.values() for name in names}
_IMPORT = re.compile(r"^\s*(?:from\s+(\w+)|import\s+([^#\n]+))", re.MULTILINE)


def for_students(
    assignment: Assignment, shipped: Iterable[str], packages: Sequence[str]
) -> list[str]:
    """By what the references, and the Python that is `shipped`, import."""
    if not all(
        each.reference.is_file() or each.settings.written_only for each in assignment.exercises
    ):
        return for_grading(packages)
    sources = list(shipped)
    for exercise in assignment.exercises:
        files = exercise.side_files.rglob("*.py") if exercise.side_files else [exercise.reference]
        sources += [file.read_text("utf-8", "replace") for file in files if file.is_file()]
    statements = (" ".join(found) for text in sources for found in _IMPORT.findall(text))
    imported = {word for text in statements for word in re.findall(r"(?<![.\w])\w+", text)}
    if any("from lessongrader.checks import softmax" in text for text in sources):
        imported.add("scipy")
    needed = set().union(*(_BY_IMPORT.get(name, ()) for name in imported))
    return _listed(_OPTIONAL - needed - (_DATA if assignment.datasets else set()), packages)


def for_grading(packages: Sequence[str]) -> list[str]:
    """Where marks count, a submission can import all that it can in the instructor's own run."""
    return _listed(set(), packages)


def _listed(left_out: Collection[str], packages: Sequence[str]) -> list[str]:
    """The extra `exact` adds the instructor's own versions of what decides a result."""
    own = (text for text in requires("lessongrader") or () if "extra ==" not in text)
    by_name = {text: canonicalize_name(Requirement(text).name) for text in own}
    kept = {text: name for text, name in by_name.items() if name not in {*left_out, *_INSTRUCTORS}}
    pins = (f"{k}=={v}" for k, v in versions.libraries().items() if k in kept.values())
    return [*kept, *packages, *(f'{pin}; extra == "exact"' for pin in pins)]
