"""The versions of what decides a result."""

import platform
import sysconfig
from contextlib import suppress
from functools import cache
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path

_LIBRARIES = (
    *("lessongrader", "tensorflow", "keras", "torch"),
    *("numpy", "pandas", "scikit-learn", "lightgbm"),
)


@cache
def libraries() -> dict[str, str]:
    """Those that are installed: a student has only what the assignment needs."""
    found = {"python": platform.python_version()}
    for name in _LIBRARIES:
        with suppress(PackageNotFoundError):
            found[name] = version(name)
    return found


def installed() -> list[str]:
    """Everything that a submission could import: installing a missing package changes its run."""
    packages = Path(sysconfig.get_path("purelib")).glob("*.dist-info")
    return [*libraries().values(), *sorted(path.name for path in packages)]
