"""Traces each check's lost points to their root: an earlier check, or a failure in the run."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from lessongrader.advice import environment
from lessongrader.advice.failures import Causes, Failure, Failures
from lessongrader.advice.statements import Statement
from lessongrader.evidence.collected import Evidence
from lessongrader.evidence.records import Probe, Raised, Site
from lessongrader.judge.plugin import Judging, Verdict
from lessongrader.judge.verdict import Blocked, Stop, Undecided
from lessongrader.result.model import Problem

_QUOTED_ERROR = re.compile(r"\braised (\w+): (.*)", re.DOTALL)  # of a function that was probed
_UNDEFINED = re.compile(r"name '(\w+)' is not defined")
# A course's checks may report an absence through `fail`, `require` or `expect`.
_NOT_FOUND = re.compile(r"Found no|There is no|\b(never|printed|plotted|shown|saved)\b")
_NOT_DEFINED = re.compile(r"There is no (?:function|class|variable) (\w+)")
# These are also charged when the right figure is not shown and another one is.
_STAND_INS = ("train-metric-reported", "misreported-figure")
_COMMON_CALLS = {"print", "fit", "range", "len"}


@dataclass(frozen=True)
class Root:
    """Where the loss of a check's points began."""

    verdict: Verdict  # the check that reports it, which may be that check itself
    stop: Stop
    failure: Failure | None  # the error or limit that brought it about
    raised: bool = False  # the mistake that the check names is what made the code raise

    @property
    def environment(self) -> str:
        return self.failure.environment if self.failure else ""


def roots(judged: Sequence[Judging], failures: Failures, evidence: Evidence) -> list[Root | None]:
    """One for each verdict, in order. None where no points were lost."""
    tracer = _Tracer(judged, failures, evidence)
    return [tracer.root(each, verdict) for each in judged for verdict in each.verdicts.values()]


def _stops(verdict: Verdict) -> list[Stop]:
    if verdict.stop is None:
        return []
    return [verdict.stop, *(verdict.tally.stops if verdict.stop in verdict.tally.stops else ())]


class _Tracer:
    def __init__(self, judged: Sequence[Judging], failures: Failures, evidence: Evidence) -> None:
        self._failures = failures
        self._probed = {probe.exercise for probe in evidence.of(Probe)}
        self._missing = {stop: what for each in judged for what, stop in each.sheet.missing.items()}
        self._reporter: dict[Stop, Verdict] = {}
        for verdict in (v for each in judged for v in each.verdicts.values()):
            for stop in _stops(verdict):
                self._reporter.setdefault(stop, verdict)
        self._found: dict[Stop, Root] = {}
        self._own_names = {n for s in failures.statements if not s.imports for n in s.writes}
        self._own_names |= failures.undone.keys() - {
            name for each in failures.statements if each.imports for name in each.assigns
        }

    def root(self, judging: Judging, verdict: Verdict) -> Root | None:
        found = []
        for stop in _stops(verdict):
            first = self._origin(judging, verdict, stop)
            if not isinstance(first, Undecided):
                if first not in self._found:
                    self._found[first] = self._explained(first, self._reporter.get(first, verdict))
                found.append(self._found[first])
        return max(found, key=lambda root: bool(root.environment), default=None)

    def _origin(self, judging: Judging, verdict: Verdict, stop: Stop) -> Stop:
        while isinstance(stop, Blocked) and stop.cause:
            verdict, stop = self._reporter.get(stop.cause, verdict), stop.cause
        if not isinstance(stop, Blocked):
            return stop
        # `blocked()` does not say what it needs: most likely the last thing that was not found.
        earlier = []
        for other in judging.verdicts.values():
            if other is verdict:
                break
            earlier += [each for each in _stops(other) if not isinstance(each, Blocked)]
        return max(reversed(earlier), key=self._is_absence, default=stop)

    def _is_absence(self, stop: Stop) -> bool:
        reads_as_one = not stop.finding and _NOT_FOUND.search(str(stop))
        return bool(stop.is_absence or stop in self._missing or reads_as_one)

    def _explained(self, stop: Stop, verdict: Verdict) -> Root:
        on_its_line = [
            causes for error, causes in self._failures.errors if _is_at(error, stop.site)
        ]
        if stop.finding and not stop.is_absence and on_its_line:
            failure = _likeliest(on_its_line)
            if failure and not failure.environment and failure.problem.kind == "exception":
                return Root(verdict, stop, None, raised=True)
        candidates = [*on_its_line, *self._quoted(stop), *self._upstream(stop, verdict)]
        if verdict.exercise.probes and verdict.exercise.name not in self._probed:
            candidates.append(self._failures.ended)
        supplying = (self._failures.lost[each] for each in self._would_supply(stop, verdict))
        if self._is_absence(stop):
            candidates += [*supplying, self._failures.not_run]
        elif stop.finding and stop.finding.id in _STAND_INS:
            candidates += filter(_is_environment, supplying)
        if stop not in self._missing:
            candidates += self._rival_networks(stop, verdict)
        return Root(verdict, stop, _likeliest(candidates))

    def _quoted(self, stop: Stop) -> Iterator[Causes]:
        """The student's function raised when it was tried."""
        if not (quoted := _QUOTED_ERROR.search(str(stop))):
            return
        if name := _UNDEFINED.match(quoted[2]):
            yield self._failures.undone.get(name[1], frozenset())
        for error, causes in self._failures.errors:
            if error.error == quoted[1] and quoted[2].startswith(error.message.rstrip(".")[:200]):
                yield causes
                return
        error = Raised(error=quoted[1][:200], message=quoted[2][:1000])
        if not environment.is_plain_slip(error) and (why := environment.lack(error, "", set())):
            yield frozenset({Failure(Problem(kind="exception", message=str(stop)), 0, why)})

    def _upstream(self, stop: Stop, verdict: Verdict) -> Iterator[Causes]:
        """What was judged ran on names that a failed step should have set."""
        for statement in map(self._failures.at, (stop.site, _subject(stop, verdict))):
            if statement and statement in self._failures.affected:
                yield self._failures.affected[statement]

    def _would_supply(self, stop: Stop, verdict: Verdict) -> list[Statement]:
        """The lost statements that might have made what a check did not find."""
        lost = list(self._failures.lost)
        if undefined := _NOT_DEFINED.search(str(stop)):
            return [each for each in lost if each.assigns & {undefined[1], "*"}]
        if wanted := self._missing.get(stop):
            defining = [each for each in lost if wanted in each.assigns and each.is_definition]
            return defining + _trainings(lost, wanted)
        subject = self._failures.at(_subject(stop, verdict))
        if subject is None or subject.is_definition:
            if re.match(r"Found no\b", str(stop)) and (
                fits := _trainings(lost, str(stop).partition(".")[0])
            ):
                return fits
            related = [each for each in lost if each.reads & self._own_names]
        else:
            related = [each for each in self._downstream(subject) if each in self._failures.lost]
        if stop.finding and stop.finding.id == "test-not-evaluated":
            return [each for each in related if each.scores]
        named = set(re.findall(r"(\w+)\(", f"{stop} {verdict.check.hint}")) - _COMMON_CALLS
        after = (each for each in lost if not subject or each.step >= subject.step)
        return [
            *(each for each in related if _may_show(each, str(stop))),
            *(each for each in after if each.calls & named and not each.is_definition),
        ]

    def _downstream(self, subject: Statement) -> Iterator[Statement]:
        """`subject`, and the later statements that use what it made."""
        names = set(subject.writes) or subject.reads & self._own_names
        yield subject
        everything = self._failures.statements
        for statement in everything[everything.index(subject) + 1 :]:
            if statement.reads & names and not statement.is_definition:
                names |= statement.writes
                yield statement

    def _rival_networks(self, stop: Stop, verdict: Verdict) -> Iterator[Causes]:
        """A network that could not be trained may have been the answer, not the one judged."""
        lost = self._failures.lost
        subject = self._failures.at(_subject(stop, verdict))
        if not subject or subject.is_definition or any(map(_is_network, self._missing.values())):
            return
        is_about_layers = not (stop.finding or self._is_absence(stop))
        is_about_layers &= all(each.ok for each in verdict.tally.measurements)
        for statement in (each for each in lost if each.trains and each.uses_network):
            is_later = (statement.step, statement.line) > (subject.step, subject.line)
            if _is_environment(lost[statement]) or (is_later and is_about_layers):
                yield lost[statement]


def _subject(stop: Stop, verdict: Verdict) -> Site | None:
    """Where the model was trained: a mistake may point elsewhere, at the line to change."""
    return verdict.tally.run.site if verdict.tally.run else stop.site


def _is_network(wanted: str) -> bool:
    return "network" in wanted


def _is_at(error: Raised, site: Site | None) -> bool:
    """Whether an error came out of the call at a site."""
    if site is None or error.site.running != site.running:
        return False
    if site.module:
        return (site.module, site.module_line) == (error.site.module, error.site.module_line)
    stack, below = (error.site.line, *error.site.callers), (site.line, *site.callers)
    return stack[-len(below) :] == below


def _trainings(lost: Iterable[Statement], wanted: str) -> list[Statement]:
    """Those that may have trained what a task describes as `wanted`."""
    fits = [each for each in lost if each.trains]
    if _is_network(wanted):
        return [each for each in fits if each.uses_network]
    return [each for each in fits if "boost" not in wanted.lower() or not each.uses_network]


def _may_show(statement: Statement, missing: str) -> bool:
    """A plot of the training curves, which often fails harmlessly, shows nothing else."""
    if statement.is_definition:
        return False
    if re.search(r"\bsav", missing):
        return any(re.match("save|export|ModelCheckpoint", call) for call in statement.calls)
    if re.search("plot|curve", missing) and "print" not in missing:
        return statement.plots
    draws_curves = statement.plots and "history" in statement.words | statement.reads
    return statement.scores or (statement.has_effect and not draws_curves)


def _is_environment(causes: Causes) -> bool:
    return bool(causes) and all(failure.environment for failure in causes)


def _likeliest(candidates: Sequence[Causes]) -> Failure | None:
    """The environment's, if that alone was in the way of any; else the student's commonest."""
    for causes in filter(_is_environment, candidates):
        return min(causes, key=lambda failure: failure.order)
    counts = Counter(f for causes in candidates for f in causes if not f.environment)
    return min(counts, key=lambda f: (-counts[f], f.order, f.problem.line or 0), default=None)
