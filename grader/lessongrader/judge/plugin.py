"""The pytest plugin that gives checks their evidence and turns their ends into verdicts."""

import ast
import inspect
import re
from collections.abc import Callable, Generator, Iterator, Sequence
from copy import copy
from dataclasses import dataclass, field
from functools import cached_property
from types import ModuleType
from typing import Any, TypeVar

import pytest
from pydantic import TypeAdapter, ValidationError

from lessongrader.course.bands import Calibration
from lessongrader.course.cases import Missing
from lessongrader.course.catalog import Exercise
from lessongrader.evidence.records import Probe
from lessongrader.judge import verdict
from lessongrader.judge.bands import Bands
from lessongrader.judge.calls import Calls
from lessongrader.judge.context import Context
from lessongrader.judge.findings import Kind
from lessongrader.judge.models import Estimator
from lessongrader.judge.runs import Runs, find_estimators, find_runs
from lessongrader.judge.shown import Shown
from lessongrader.judge.verdict import Blocked, Sheet, Stop, Tally, Undecided
from lessongrader.result.model import Outcome

Function = TypeVar("Function", bound=Callable[..., None])


@dataclass(frozen=True)
class Check:
    points: float
    why: str
    hint: str
    after: tuple[Callable[..., None], ...]
    hidden: bool = False


def check(
    *,
    points: float,
    why: str = "",
    hint: str = "",
    after: Callable[..., None] | Sequence[Callable[..., None]] = (),
    hidden: bool = False,
) -> Callable[[Function], Function]:
    """Makes a test a check. Its docstring is its title.

    It is not run, and earns nothing, unless the checks in `after` earned something.
    A `hidden` check is left out of the students' bundle, and does not tell what it found.
    """
    settings = Check(points, why, hint, (after,) if callable(after) else tuple(after), hidden)
    if not hidden and any(map(_is_hidden, settings.after)):
        raise TypeError("a check that comes after a hidden one must be hidden too")
    return pytest.mark.check(settings=settings)


def _is_hidden(function: object) -> bool:
    marks = getattr(function, "pytestmark", ())
    return any(mark.name == "check" and mark.kwargs["settings"].hidden for mark in marks)


@dataclass(frozen=True)
class Verdict:
    exercise: Exercise
    name: str
    title: str
    check: Check
    outcome: Outcome
    share: float
    message: str
    tally: Tally
    stop: Stop | None = None


@dataclass
class Judging:
    """The state of one exercise."""

    exercise: Exercise
    bands: Bands
    sheet: Sheet
    verdicts: dict[Callable[..., None], Verdict] = field(default_factory=dict)

    @cached_property
    def hidden_sheet(self) -> Sheet:
        """Starts as the open checks left theirs. What is added to it reaches no report."""
        return Sheet(**{name: copy(found) for name, found in vars(self.sheet).items()})


class Judge:
    def __init__(self, exercises: Sequence[Exercise], context: Context, calibrating: bool) -> None:
        self.context = context
        self.bugs: list[str] = []
        self.exercises = {
            exercise.checks: Judging(
                exercise,
                Bands(None if calibrating else Calibration.read(exercise.bands)),
                Sheet(
                    exercise.settings.allows,
                    {name: Kind(m.title, m.fix) for name, m in exercise.settings.mistakes.items()},
                ),
            )
            for exercise in exercises
        }
        self.all_runs = find_runs(context)
        self._estimators = find_estimators(context)

    def pytest_configure(self, config: pytest.Config) -> None:
        config.addinivalue_line("markers", "check(settings): a lessongrader check")
        probes = ModuleType("lessongrader_probes")
        for judging in self.exercises.values():
            for node in ast.parse(judging.exercise.probes).body:
                if isinstance(node, ast.FunctionDef) and node.name.startswith("probe_"):
                    setattr(probes, node.name, self._probe_fixture(node.name))
        config.pluginmanager.register(probes)

    @pytest.fixture
    def runs(self) -> Runs:
        """Every training of a Keras model."""
        return self.all_runs

    @pytest.fixture
    def estimators(self) -> list[Estimator]:
        """Every scikit-learn or LightGBM classifier that was fitted."""
        return self._estimators

    @pytest.fixture
    def shown(self) -> Shown:
        """What was printed and plotted."""
        return self.context.shown

    @pytest.fixture
    def bands(self, request: pytest.FixtureRequest) -> Bands:
        """The exercise's calibrated bands."""
        return self.exercises[request.path].bands

    def _probe_fixture(self, name: str) -> Any:
        @pytest.fixture(name=name)
        def probed(request: pytest.FixtureRequest) -> Iterator[Any]:
            exercise = self.exercises[request.path].exercise.name
            found = [
                p
                for p in self.context.evidence.of(Probe)
                if (p.exercise, p.name) == (exercise, name)
            ]
            if not found:
                verdict.absent("The run ended before your functions could be tried.")
            if (found[-1].error or "").startswith(Missing.PREFIX):
                verdict.absent(str(found[-1].error).removeprefix(Missing.PREFIX))
            if found[-1].error:
                cause = found[-1].error.strip().rpartition("\n")[2]
                verdict.undecided(f"The grader could not try your functions ({cause}).")
            # The result passed through the student's process, so it is held to its declared type.
            kind = inspect.get_annotations(request.function, eval_str=True).get(name, Any)
            if kind is Calls:
                yield Calls.of(self.exercises[request.path].exercise.probes, name, found[-1].value)
                return
            try:
                value = TypeAdapter(kind).validate_python(found[-1].value)
            except ValidationError:
                verdict.undecided("What came back from trying your functions cannot be read.")
            yield value

        return probed

    def pytest_collection_modifyitems(self, items: list[pytest.Function]) -> None:
        """Hidden checks go last, so that the others come out the same without them."""
        items.sort(key=lambda item: _is_hidden(item.function))

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if report.failed:
            cause = report.longreprtext.strip().rpartition("\n")[2].removeprefix("E").strip()
            self.bugs.append(f"The checks in {report.nodeid} cannot be loaded: {cause}")

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_setup(self, item: pytest.Function) -> None:
        judging = self.exercises[item.path]
        sheet = judging.hidden_sheet if _is_hidden(item.function) else judging.sheet
        verdict.CURRENT.set(Tally(sheet))
        for needed in filter(None, map(judging.verdicts.get, _settings(item).after)):
            if needed.outcome is Outcome.UNDECIDED:
                raise Undecided(f"This depends on a check that is undecided: {needed.title}")
            if not needed.share:
                raise Blocked(f"This needs an earlier check to pass: {needed.title}", needed.stop)

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_call(self) -> Generator[None]:
        """So that a check with a part that fell short is a failure to pytest too."""
        yield
        if stops := verdict.tally().stops:
            raise stops[0]

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_makereport(self, item: pytest.Function, call: pytest.CallInfo[None]) -> None:
        if call.when == "call" or (call.when == "setup" and call.excinfo):
            judging = self.exercises[item.path]
            error = call.excinfo.value if call.excinfo else None
            judging.verdicts[item.function] = _conclude(judging.exercise, item, error)


def _settings(item: pytest.Function) -> Check:
    marker = item.get_closest_marker("check")
    if marker is None or item.name != item.originalname:
        raise TypeError(f"{item.name} needs @check(points=...), and cannot be parametrised")
    settings: Check = marker.kwargs["settings"]
    return settings


def _conclude(exercise: Exercise, item: pytest.Function, error: BaseException | None) -> Verdict:
    tally = verdict.tally()
    name = item.name.removeprefix("test_").replace("_", "-")
    title = re.sub(r"\s+", " ", inspect.getdoc(item.function) or name)
    marked = item.get_closest_marker("check")
    settings = marked.kwargs["settings"] if marked else Check(0, "", "", ())

    def verdict_of(
        outcome: Outcome, share: float, message: str, stop: Stop | None = None
    ) -> Verdict:
        return Verdict(exercise, name, title, settings, outcome, share, message, tally, stop)

    if error is None:
        return verdict_of(Outcome.PASSED, 1, " ".join(dict.fromkeys(tally.remarks)))
    if not isinstance(error, AssertionError):
        return verdict_of(Outcome.ERROR, 0, f"The check has a bug: {type(error).__name__}: {error}")
    stop = Stop.of(error)
    in_parts = stop in tally.stops
    stops = tally.stops if in_parts else [stop]
    share = 1 - len(stops) / tally.parts if in_parts else 0
    message = " ".join(dict.fromkeys(map(str, stops)))
    if any(isinstance(each, Undecided) for each in stops):
        outcome = Outcome.UNDECIDED
    elif all(isinstance(each, Blocked) for each in stops):
        outcome = Outcome.BLOCKED
    else:
        outcome = Outcome.PARTIAL if share else Outcome.FAILED
    return verdict_of(outcome, share, message, next((s for s in stops if s.finding), stop))
