"""What the caller and every worker must agree on."""

import json
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Self

from lessongrader import versions
from lessongrader.course.catalog import Course
from lessongrader.course.settings import DataSpec
from lessongrader.defaults import Device
from lessongrader.run import cache as runs
from lessongrader.value import Value

_NAMED = 3


class Installation(Value):
    versions: dict[str, str]  # the same for the caller and the workers
    platform: str  # the same among the workers: all that a submission could import

    def differences(self, other: Self) -> str:
        """Empty if there are none."""
        found = [
            f"{name} {own}, not {other.versions.get(name)}"
            for name, own in self.versions.items()
            if own != other.versions.get(name)
        ]
        if not found and self.platform != other.platform:
            odd = sorted(_words(self.platform) ^ _words(other.platform))[:_NAMED]
            return f"other packages or another processor than its peers ({', '.join(odd)})"
        return "; ".join(found[:_NAMED])


def _words(platform: str) -> set[str]:
    _, processor, packages = json.loads(platform)
    return {processor, *packages}


@cache
def installation() -> Installation:
    data = "".join(runs.data_digest(spec.file)[:4] for spec in Course().datasets.values())
    return Installation(
        versions={
            **versions.libraries(),
            **{name: version(name) for name in ("dask", "distributed")},
            "lessongrader's source": runs.source_digest(".")[:12],
            "bundled data": data,
        },
        platform=runs.platform_id(),
    )


class PoolSpec(Value):
    """The pool that the caller wants on each worker."""

    installation: Installation
    # A data set of the course's own has the path that `node.Delivery` gives it; others, None.
    datasets: dict[str, DataSpec | None]
    device: Device
    confine: bool


def delivered_as(file: Path) -> Path:
    return Path(runs.data_digest(file), file.name)
