"""The versions of what decides a result."""

import platform
import sysconfig
from functools import cache
from importlib.metadata import version
from pathlib import Path

_LIBRARIES = ("lessongrader", "tensorflow", "keras", "numpy", "pandas", "scikit-learn", "lightgbm")


@cache
def libraries() -> dict[str, str]:
    return {"python": platform.python_version(), **{name: version(name) for name in _LIBRARIES}}


def installed() -> list[str]:
    """Everything that a submission could import: installing a missing package changes its run."""
    packages = Path(sysconfig.get_path("purelib")).glob("*.dist-info")
    return [*libraries().values(), *sorted(path.name for path in packages)]
