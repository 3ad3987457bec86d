"""The further packages that a course names."""

import shlex
from collections.abc import Iterable
from importlib.metadata import PackageNotFoundError, version

from packaging.requirements import InvalidRequirement, Requirement

from lessongrader.errors import LessongraderError, UsageError


def require(requirements: Iterable[str]) -> list[str]:
    """Each with the version that is installed."""
    found = {text: _installed(text) for text in requirements}
    if missing := [text for text, package in found.items() if not package]:
        raise LessongraderError(
            "The course names packages that are missing here, or of another version. "
            f"Run: pip install {shlex.join(missing)}"
        )
    return list(found.values())


def _installed(text: str) -> str:
    try:
        wanted = Requirement(text)
        release = version(wanted.name)
    except InvalidRequirement as error:
        raise UsageError(
            f"course.toml: {text!r}, under `packages`, is not as pip takes it."
        ) from error
    except PackageNotFoundError:
        return ""
    return f"{wanted.name} {release}" if wanted.specifier.contains(release, True) else ""
