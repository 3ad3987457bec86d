"""Grades on a service, by the settings of the installed bundle alone."""

import os
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from lessongrader import bundled
from lessongrader.course.bundle import Bundle
from lessongrader.errors import UsageError
from lessongrader.pipeline.grading import Options, grade
from lessongrader.result.model import Result
from lessongrader.sandbox import support

_NOBODY = 65534


def installed_bundle() -> Bundle:
    bundle = Bundle.installed()
    if bundle is None:
        raise UsageError("This installation is not a bundle. `lessongrader pack` makes one.")
    return bundle


def graded(
    bundle: Bundle, path: Path, out: Path, private: Iterable[Path] = (), wall_clock: bool = False
) -> Result:
    """Under Landlock, or else as a user who can enter neither the course nor what is `private`."""
    options = Options(
        time_limit=bundle.time_limit,
        memory_limit=bundle.memory_limit,
        cache=False,
        wall_clock=wall_clock,
    )
    if obstacle := support.obstacle():
        if not hasattr(os, "geteuid") or os.geteuid() != 0:
            raise UsageError(
                f"Student code cannot be confined here: {obstacle}. Or run the job as root, "
                "which can hand the code to a separate user."
            )
        for each in (bundled.ROOT, *private):
            each.chmod(each.stat().st_mode & 0o700)
        options = replace(options, confine=False, user=_NOBODY)
    return grade(path, bundle.assignment, out, options)
