"""The pytest plugin that gives checks their evidence and turns their ends into verdicts."""

import ast
import inspect
import re
from collections.abc import Callable, Generator, Iterator, Sequence
from copy import copy
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import groupby, pairwise
from statistics import fmean
from types import ModuleType
from typing import Any

import pytest
from _pytest.runner import runtestprotocol
from pydantic import TypeAdapter, ValidationError

from lessongrader.course.calibration import Calibration
from lessongrader.course.cases import Missing
from lessongrader.course.catalog import Exercise
from lessongrader.evidence.records import Probe
from lessongrader.judge import verdict
from lessongrader.judge.bands import Bands
from lessongrader.judge.calls import Calls
from lessongrader.judge.context import Context
from lessongrader.judge.declare import Check, is_hidden
from lessongrader.judge.findings import Kind
from lessongrader.judge.run import Run
from lessongrader.judge.runs import Runs, find_runs
from lessongrader.judge.shown import Shown
from lessongrader.judge.verdict import Blocked, Sheet, Stop, Tally, Undecided
from lessongrader.result.model import Outcome

_MOST_CANDIDATES = 20  # that are tried for one wanted run
_UNDECIDED_WEIGHT = 0.9  # of a point, when candidates are compared: it may yet be earned
_ATTEMPTED = 0.8  # of an exercise's points, which show that its runs were made for it too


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

    @property
    def _open(self) -> list[Verdict]:
        """Hidden checks have no say in which runs are judged, or they would show in the others."""
        return [each for each in self.verdicts.values() if not each.check.hidden]

    @property
    def earned(self) -> float:
        """The share of the open checks' points."""
        earned = 0.0
        for each in self._open:
            awaited = (1 - each.share) * (each.outcome is Outcome.UNDECIDED)
            earned += each.check.points * (each.share + _UNDECIDED_WEIGHT * awaited)
        return round(earned / (sum(each.check.points for each in self._open) or 1), 9)

    @property
    def is_attempted(self) -> bool:
        """Whether it earns most of its points, or any that rest on no run."""
        return self.earned >= _ATTEMPTED or any(v.share and not v.tally.run for v in self._open)


class Judge:
    def __init__(self, exercises: Sequence[Exercise], context: Context, calibrating: bool) -> None:
        self.context = context
        self.bugs: list[str] = []
        self.all_runs = find_runs(context)
        self._calibrations = {
            each: None if calibrating else Calibration.read(each.bands) for each in exercises
        }
        self._is_trial = False
        self.exercises = {each.checks: self._blank(each, {}, frozenset()) for each in exercises}

    def _blank(
        self, exercise: Exercise, choices: dict[str, int], withheld: frozenset[Run]
    ) -> Judging:
        settings = exercise.settings
        sheet = Sheet(
            settings.allows,
            settings.frameworks,
            {name: Kind(m.title, m.fix) for name, m in settings.mistakes.items()},
            choices=choices,
            is_shared=len(self._calibrations) > 1,
            withheld=withheld,
        )
        return Judging(exercise, Bands(self._calibrations[exercise]), sheet)

    def pytest_runtestloop(self, session: pytest.Session) -> bool:
        """Judges each exercise; and again without the runs that serve another one better."""
        items = sorted(session.items, key=lambda item: item.path)
        files = {path: list(group) for path, group in groupby(items, lambda item: item.path)}
        for checks in files.values():
            self._search(checks, frozenset())
        claims = [
            (judging, pick, (pick.has_sign, judging.earned))
            for judging in self.exercises.values()
            for pick in judging.sheet.picks.values()
        ]
        for path, judging in list(self.exercises.items()):
            stronger = (
                p for j, p, claim in claims if j is not judging and claim > (False, judging.earned)
            )
            withheld = frozenset(run for pick in stronger for run in pick.runs)
            borrowed = (pick for pick in judging.sheet.picks.values() if not pick.has_sign)
            has_borrowed = any(withheld.intersection(pick.runs) for pick in borrowed)
            # What is missing must not be explained by another exercise's model, either.
            if not judging.is_attempted and (has_borrowed or (withheld and judging.sheet.missing)):
                self._search(files[path], withheld)
        return True

    def choose_runs(self, checks: list[pytest.Item]) -> None:
        """For a session that runs the checks of one exercise itself, and reports them as usual."""
        best = self._search(checks, frozenset())
        self.exercises[checks[0].path] = self._blank(best.exercise, best.sheet.choices, frozenset())

    def _search(self, checks: list[pytest.Item], withheld: frozenset[Run]) -> Judging:
        """Tries the other candidates for each wanted run in turn, until all points are earned."""
        best = self._trial(checks, {}, withheld)
        for what, pick in list(best.sheet.picks.items()):
            for choice in range(1, min(pick.candidates, _MOST_CANDIDATES)):
                if best.earned < 1:
                    other = self._trial(checks, best.sheet.choices | {what: choice}, withheld)
                    best = max(best, other, key=lambda judging: judging.earned)
        self.exercises[checks[0].path] = best
        return best

    def _trial(
        self, checks: list[pytest.Item], choices: dict[str, int], withheld: frozenset[Run]
    ) -> Judging:
        path = checks[0].path
        self.exercises[path] = self._blank(self.exercises[path].exercise, choices, withheld)
        self._is_trial = True
        for item, following in pairwise([*checks, None]):
            assert item
            runtestprotocol(item, log=False, nextitem=following)
        self._is_trial = False
        return self.exercises[path]

    def pytest_configure(self, config: pytest.Config) -> None:
        config.addinivalue_line("markers", "check(settings): a lessongrader check")
        probes = ModuleType("lessongrader_probes")
        for judging in self.exercises.values():
            for node in ast.parse(judging.exercise.probes).body:
                if isinstance(node, ast.FunctionDef) and node.name.startswith("probe_"):
                    setattr(probes, node.name, self._probe_fixture(node.name))
        config.pluginmanager.register(probes)

    @pytest.fixture
    def runs(self, request: pytest.FixtureRequest) -> Runs:
        """Every training of a network, in a framework that the exercise accepts."""
        accepted = self.exercises[request.path].exercise.settings.frameworks
        return self.all_runs.where(lambda run: run.model.framework in accepted)

    @pytest.fixture
    def estimators(self) -> list[Run]:
        """Every scikit-learn or LightGBM model that was fitted."""
        return self.all_runs.estimators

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
                source = self.exercises[request.path].exercise.probes
                value = Calls.of(source, name, found[-1].value)
            else:
                try:
                    value = TypeAdapter(kind).validate_python(found[-1].value)
                except ValidationError:
                    verdict.undecided("What came back from trying your functions cannot be read.")
            verdict.tally().probed.append(value)
            yield value

        return probed

    def pytest_collection_modifyitems(self, items: list[pytest.Function]) -> None:
        """Hidden checks go last, so that the others come out the same without them."""
        items.sort(key=lambda item: is_hidden(item.function))

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if report.failed:
            cause = report.longreprtext.strip().rpartition("\n")[2].removeprefix("E").strip()
            self.bugs.append(f"The checks in {report.nodeid} cannot be loaded: {cause}")

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_setup(self, item: pytest.Function) -> None:
        judging = self.exercises[item.path]
        sheet = judging.hidden_sheet if is_hidden(item.function) else judging.sheet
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

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(
        self, item: pytest.Function, call: pytest.CallInfo[None]
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        if call.when == "call" or (call.when == "setup" and call.excinfo):
            judging = self.exercises[item.path]
            error = call.excinfo.value if call.excinfo else None
            found = _conclude(judging.exercise, item, error)
            worded = found.check.worded_for(self.context.framework)
            judging.verdicts[item.function] = replace(found, check=worded)
        if not (self._is_trial and call.excinfo):
            return (yield)
        call.excinfo = None  # nobody reads the traceback, and `--pdb` must not stop here
        report = yield
        report.outcome = "failed"
        return report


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
    share = fmean(tally.shares) if in_parts else 0
    message = " ".join(dict.fromkeys(map(str, stops)))
    if any(isinstance(each, Undecided) for each in stops):
        outcome = Outcome.UNDECIDED
    elif all(isinstance(each, Blocked) for each in stops):
        outcome = Outcome.BLOCKED
    else:
        outcome = Outcome.PARTIAL if share else Outcome.FAILED
    return verdict_of(outcome, share, message, next((s for s in stops if s.finding), stop))
