"""Runs an assignment's checks, undisturbed by any pytest settings around the installation."""

import contextlib
import io
import os
import sys
from functools import cache

import numpy as np
import pytest

from lessongrader.course.catalog import Assignment
from lessongrader.judge.context import Context
from lessongrader.judge.plugin import Judge

_UNUSED_PLUGINS = (
    *("cacheprovider", "doctest", "faulthandler", "junitxml", "legacypath", "logging"),
    *("pastebin", "stepwise", "threadexception", "tmpdir", "unittest", "unraisableexception"),
    "warnings",
)


def _pytest(arguments: list[str], *plugins: object) -> tuple[int, str]:
    quiet = ["--assert=plain", "--tb=no", "--capture=no", "-q", "--continue-on-collection-errors"]
    quiet += [f"-pno:{name}" for name in _UNUSED_PLUGINS]
    isolated = {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "PYTEST_ADDOPTS": "", "PYTEST_PLUGINS": ""}
    printed = io.StringIO()
    with (
        pytest.MonkeyPatch.context() as patch,
        contextlib.redirect_stdout(printed),
        contextlib.redirect_stderr(printed),
        np.errstate(all="ignore"),
    ):
        patch.setattr(sys, "dont_write_bytecode", True)
        for name, value in isolated.items():
            patch.setenv(name, value)
        return pytest.main([*arguments, *quiet], plugins=list(plugins)), printed.getvalue()


@cache
def warm() -> None:
    """Has pytest make its imports, so that forked workers need not."""
    _pytest(["-c", os.devnull, "--noconftest", "--markers"])
    with contextlib.suppress(ImportError):  # for `softmax`; a NumPy lesson's bundle has no SciPy
        import scipy.special  # noqa: F401


def judge(assignment: Assignment, context: Context, calibrating: bool = False) -> Judge:
    plugin = Judge(assignment.exercises, context, calibrating)
    checked = [each for each in assignment.exercises if not each.settings.written_only]
    if not checked:
        return plugin
    top = checked[0].root / "exercises"
    files = [str(each.checks.relative_to(top)) for each in checked]
    pinned = ["-c", os.devnull, "--rootdir=.", "--confcutdir=.", "--import-mode=importlib"]
    with contextlib.chdir(top):  # pytest reads a meaning into the [ and $ of a whole path
        status, printed = _pytest([*pinned, *files], plugin)
    if status not in (pytest.ExitCode.OK, pytest.ExitCode.TESTS_FAILED) and not plugin.bugs:
        plugin.bugs.append(f"pytest could not run the checks: {printed.strip()[-300:]}")
    for judging in plugin.exercises.values():
        if not (judging.verdicts or plugin.bugs or judging.exercise.settings.written_only):
            plugin.bugs.append(f"No checks were collected for {judging.exercise.name}.")
    return plugin
