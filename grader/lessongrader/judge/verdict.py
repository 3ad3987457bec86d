"""How a check comes to its verdict: it passes unless one of these stops it."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from statistics import fmean
from typing import TYPE_CHECKING, NoReturn, Protocol, TypeVar

from lessongrader.evidence.records import Site
from lessongrader.judge.findings import KINDS, Finding, Kind
from lessongrader.result.attention import Attention
from lessongrader.result.charts import Chart
from lessongrader.result.model import Measurement

if TYPE_CHECKING:
    from lessongrader.judge.run import Run
    from lessongrader.judge.selection import Pick

Found = TypeVar("Found")
Number = TypeVar("Number", bound=float)


class Stop(AssertionError):
    """A verdict short of full marks. Any other exception in a check is a bug in the check."""

    is_absence = False  # something was not found at all, so an error in the run may explain it

    def __init__(self, message: str, site: Site | None = None, finding: Finding | None = None):
        super().__init__(message)
        self.site, self.finding = site or tally().site, finding

    @staticmethod
    def of(error: AssertionError) -> "Stop":
        return error if isinstance(error, Stop) else Stop(str(error) or "This does not hold.")


class Absent(Stop):
    """No such run, score, function or printed figure was found."""

    is_absence = True


class Blocked(Stop):
    """Follows from a failure that another check reports: `cause`, where that is known."""

    def __init__(self, message: str, cause: Stop | None = None) -> None:
        super().__init__(message)
        self.cause = cause


class Undecided(Stop):
    """The evidence cannot decide; the instructor must."""


class Subject(Protocol):
    """Something whose mistakes can be asked for, such as a training run."""

    @property
    def site(self) -> Site: ...

    @property
    def mistakes(self) -> list[Finding]: ...


@dataclass
class Sheet:
    """What an exercise's checks have found so far."""

    allows: tuple[str, ...] = ()
    frameworks: tuple[str, ...] = ("keras",)
    kinds: dict[str, Kind] = field(default_factory=dict)  # the exercise's own mistakes
    subjects: list[Subject] = field(default_factory=list)
    charged: dict[str, Finding] = field(default_factory=dict)
    charged_by: dict[str, "Tally"] = field(default_factory=dict)
    charges: dict[str, Stop] = field(default_factory=dict)  # how each mistake first cost points
    missing: dict[str, Stop] = field(default_factory=dict)  # runs whose absence has been told
    advice: list[Finding] = field(default_factory=list)
    figures: dict[str, float] = field(default_factory=dict)
    charts: list[Chart] = field(default_factory=list)
    attention: list[Attention] = field(default_factory=list)
    # Which runs the exercise is judged on. Each of these is keyed by `Wanted.what`.
    picks: dict[str, "Pick"] = field(default_factory=dict)
    choices: dict[str, int] = field(default_factory=dict)  # among the candidates; by default, 0
    is_shared: bool = False  # the file answers other exercises too
    withheld: frozenset["Run"] = frozenset()  # these serve another exercise


@dataclass
class Tally:
    """What one check has found so far."""

    exercise: Sheet
    site: Site | None = None
    run: "Run | None" = None  # the one that it last took up
    probed: list[object] = field(default_factory=list)  # what it got from probes
    shares: list[float] = field(default_factory=list)  # that its parts earned
    stops: list[Stop] = field(default_factory=list)  # of the parts that fell short
    measurements: list[Measurement] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)
    unverified: bool = False


CURRENT: ContextVar[Tally] = ContextVar("tally")


def tally() -> Tally:
    return CURRENT.get(None) or Tally(Sheet())


@contextmanager
def part() -> Iterator[None]:
    """An equal share of the check's points. If it falls short, the other parts still count."""
    current, share = tally(), 0.0
    outer, current.shares = current.shares, []
    try:
        yield
        share = fmean(current.shares or [1])
    except AssertionError as error:
        current.stops.append(Stop.of(error))
    finally:
        current.shares = [*outer, share]


def fail(message: str, at: Site | None = None) -> NoReturn:
    raise Stop(message, at)


def absent(message: str, at: Site | None = None) -> NoReturn:
    """Fails for want of something that the file never did."""
    raise Absent(message, at)


def require(condition: Found | None, message: str, at: Site | None = None) -> Found:
    """Returns `condition` if it is true."""
    if not condition:
        fail(message, at)
    return condition


def blocked(message: str) -> NoReturn:
    """Earns nothing, for a cause that an earlier check reports."""
    sheet = tally().exercise
    causes = [*sheet.missing.values(), *sheet.charges.values()]
    raise Blocked(message, causes[-1] if causes else None)


def undecided(message: str, at: Site | None = None) -> NoReturn:
    raise Undecided(message, at)


def charge(mistake: str, message: str, at: Site | None = None) -> NoReturn:
    """Fails because of a named mistake that the check itself has found."""
    charge_found(_finding(mistake, message, at))


def advise(mistake: str, message: str, at: Site | None = None) -> None:
    """Names a mistake that costs nothing."""
    tally().exercise.advice.append(_finding(mistake, message, at))


def avoid(runs: "Run | Iterable[Run]", *mistakes: str) -> None:
    """Fails if a run made one of these mistakes. The exercise's other mistakes remain advice."""
    _known(*mistakes)
    each = list(runs) if isinstance(runs, Iterable) else [runs]
    made = [finding for one in each for finding in one.mistakes]
    found = [f for name in mistakes for f in made if name in (f.id, f.kind.case_of)]
    charged_by = tally().exercise.charged_by  # a mistake costs points in one check only
    if found := [f for f in found if charged_by.get(f.id, tally()) is tally()]:
        charge_found(found[0])
    for run in each:
        if "test-in-training" in mistakes:
            run.require_clear_split()
        elif "test-as-validation" in mistakes:
            run.require_traced()
        if "test-not-evaluated" in mistakes and not run.test:
            run.require_traced_test()


def _known(*mistakes: str) -> None:
    known = [*tally().exercise.kinds, *KINDS]
    if unknown := set(mistakes) - set(known):
        raise LookupError(
            f"no such mistake: {', '.join(unknown)}. Define it under [mistakes] in exercise.toml, "
            f"or use one of: {', '.join(known)}"
        )


def _finding(mistake: str, message: str, at: Site | None) -> Finding:
    _known(mistake)
    return Finding(mistake, message, at or tally().site, tally().exercise.kinds.get(mistake))


def charge_found(finding: Finding) -> NoReturn:
    sheet = tally().exercise
    if sheet.charged_by.setdefault(finding.id, tally()) is not tally():
        message = f"This follows from the mistake “{finding.kind.title}”."
        raise Blocked(message, sheet.charges[finding.id])
    sheet.charged.setdefault(finding.id, finding)
    kind = Absent if finding.id == "test-not-evaluated" else Stop
    stop = kind(finding.message, finding.site, finding)
    sheet.charges.setdefault(finding.id, stop)
    raise stop


def flag(reason: Attention) -> None:
    """Asks the instructor to look at this result."""
    tally().exercise.attention.append(reason)


def remark(message: str) -> None:
    """Says what was found, for a check that passes."""
    tally().remarks.append(message)


def figure(label: str, value: Number) -> Number:
    """Lists a measured figure beside the written answer, and returns it."""
    if abs(value) < float("inf"):
        tally().exercise.figures[label] = float(value)
    return value


def draw(chart: Chart) -> None:
    """Adds a chart to the exercise's part of the report, once."""
    if chart not in (charts := tally().exercise.charts):
        charts.append(chart)
