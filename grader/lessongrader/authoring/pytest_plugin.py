"""Runs checks under plain pytest: `pytest -p lessongrader.authoring.pytest_plugin`.

They are judged by the plugin that grades, so they come out as they would for a student.
"""

from collections.abc import Generator
from pathlib import Path

import pytest

from lessongrader.authoring.recording import read_evidence, record
from lessongrader.course.catalog import Course
from lessongrader.course.datasets import load_all
from lessongrader.errors import LessongraderError, UsageError
from lessongrader.judge.context import Context
from lessongrader.judge.plugin import Judge
from lessongrader.judge.verdict import Blocked
from lessongrader.pipeline.grading import Grader, Options


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("lessongrader")
    group.addoption("--submission", type=Path, help="what to run; by default, the reference")
    group.addoption("--evidence", type=Path, help="a file from `lessongrader inspect --save`")
    group.addoption("--unconfined", action="store_true", help="run it with your own rights")


def pytest_configure(config: pytest.Config) -> None:
    if config.getoption("submission") and config.getoption("evidence"):
        raise pytest.UsageError("Pass --submission or --evidence, not both.")
    config.addinivalue_line("markers", "check(settings): a lessongrader check")
    config.pluginmanager.register(_Session(config))


class _Session:
    """Gives each exercise a judge of its own, once one of its checks is about to run."""

    def __init__(self, config: pytest.Config) -> None:
        self._config = config
        self._file: Path | None = None
        self._plugins: set[object] = set()

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_protocol(self, item: pytest.Item) -> None:
        if item.path == self._file:
            return
        manager, self._file = self._config.pluginmanager, item.path
        while self._plugins:
            manager.unregister(self._plugins.pop())
        if item.path.name == "checks.py":
            try:
                judge = self._judge(item.path)
            except LessongraderError as error:
                pytest.exit(str(error), pytest.ExitCode.USAGE_ERROR)
            before = manager.get_plugins()
            manager.register(judge)
            self._plugins = manager.get_plugins() - before
            judge.choose_runs([each for each in item.session.items if each.path == item.path])

    def _judge(self, checks: Path) -> Judge:
        course = Course(checks.parent.parent.parent.parent)
        exercise = next((e for e in course.exercises.values() if e.checks == checks), None)
        if exercise is None:
            raise UsageError(f"{course.file}: add the exercise of {checks} under `lessons`.")
        assignment, option = course.assignment(exercise.name), self._config.getoption
        if option("evidence"):
            evidence = read_evidence(option("evidence"))
        else:
            path = option("submission") or exercise.side_files or exercise.reference
            grader = Grader(Options(course=course.root, confine=not option("unconfined")), path)
            evidence = record(grader, path, assignment)[1]
        return Judge([exercise], Context(evidence, load_all(course.datasets)), calibrating=False)

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item, call: pytest.CallInfo[None]
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        """A check that waits on another is skipped, so that each cause is shown once."""
        report = yield
        error = call.excinfo and call.excinfo.value
        if call.when == "setup" and isinstance(error, Blocked):
            report.outcome = "skipped"
            report.longrepr = str(item.path), (item.location[1] or 0) + 1, str(error)
        return report
