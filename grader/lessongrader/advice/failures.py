"""The root causes of a run's errors, and the statements that each one kept from running."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import groupby

from lessongrader.advice import environment, problems
from lessongrader.advice.hints import names
from lessongrader.advice.hints.common import MISSING_FILE
from lessongrader.advice.places import outermost_line, source_line
from lessongrader.advice.statements import Statement, in_markdown, statements
from lessongrader.evidence.collected import Evidence, Incident
from lessongrader.evidence.records import Raised, Site, Skipped
from lessongrader.intake.submission import Submission
from lessongrader.result.model import Problem
from lessongrader.run.limits import Limits

_MOST_ERRORS = 300
_MOST_PROBLEMS = 30
_MOST_CAUSES = 20  # of one statement
_CUT_OFF = "it hit a limit, which cut off the work after it"
_STOPPED_HERE = "your notebook shows that it ran for you, but here it was stopped"
_DIFFERS = "This cell ran for you, so your files or libraries may differ from the grader's."
_IMPORT_ERRORS = ("ImportError", "ModuleNotFoundError")


@dataclass(frozen=True, eq=False)
class Failure:
    problem: Problem
    order: int  # its step; -1 for code that is in no step
    environment: str = ""  # why it is the grader's, as a clause; empty if it is the student's


Causes = frozenset[Failure]  # all of these must be mended
_NONE: Causes = frozenset()


def _clashing(program: str) -> Failure:
    why = f"{program} needs other side files than the file that was run"
    return Failure(Problem(kind="exception", message=f"Not run: {why}."), 0, why)


class Failures:
    """Follows each failure through the statements after it, by the names that they use."""

    def __init__(self, submission: Submission, evidence: Evidence, limits: Limits) -> None:
        self._submission, self._evidence, self._limits = submission, evidence, limits
        self._roots: list[Problem] = []
        self.errors: list[tuple[Raised, Causes]] = []  # follow-on errors too
        self.lost: dict[Statement, Causes] = {}  # these did not run, or not to their end
        self.affected: dict[Statement, Causes] = {}  # these ran on what a failure had left undone
        self.undone: dict[str, Causes] = {}  # names that a lost statement would have set
        self.ended: Causes = _NONE  # why the run did not reach its end
        self.not_run: Causes = frozenset(map(_clashing, submission.not_run))
        self._failures: dict[object, Failure] = {}
        self._raised: dict[int, list[Raised]] = defaultdict(list)
        for error in evidence.of(Raised)[:_MOST_ERRORS]:
            self._raised[error.site.running].append(error)
        self._stops = {
            each.step: each for each in evidence.incidents if each.fatal or each.step is not None
        }
        self._skipped = evidence.of(Skipped)
        self._imported: set[str] = set()
        markdown = in_markdown(submission)
        self.statements = statements(submission) if self._raised or self._stops or markdown else []
        self._writers: dict[str, list[Statement]] = defaultdict(list)
        for statement in self.statements:
            for name in statement.writes:
                self._writers[name].append(statement)
        self._steps = {at: list(each) for at, each in groupby(self.statements, lambda s: s.step)}
        self._in_markdown(markdown)
        for step, own in self._steps.items():
            self._follow(step, own)
        if not self.ended and (late := self._stops.get(None)) and late.fatal:
            self.ended = self._of_incident(late, len(self._steps))[0]

    def problems(self, blamed: Iterable[Problem] = ()) -> list[Problem]:
        """What went wrong, in the order of the run. Those `blamed` for points are always kept."""
        followed = (f.problem for _, causes in self.errors for f in causes if f.order < 0)
        found = [*problems.of_run(self._submission, self._evidence, self._limits), *self._roots]
        kept = list(dict.fromkeys([*found[:_MOST_PROBLEMS], *followed, *blamed]))
        files = list(dict.fromkeys(cell.file for cell in self._submission.cells))
        order = {name: at for at, name in enumerate(files)}
        return sorted(kept, key=lambda p: (order.get(p.file, 0), p.cell or 0, p.line or 0))

    def at(self, site: Site | None) -> Statement | None:
        """The top-level statement that was running."""
        if site is None:
            return None
        own = self._steps.get(site.running, [])
        begun = [each for each in own if each.line <= outermost_line(site)]
        on_its_line = [each for each in begun if each.line == begun[-1].line]
        return min(on_its_line or own, key=lambda each: bool(each.imports), default=None)

    def _in_markdown(self, found: list[Statement]) -> None:
        for statement in found:
            if statement.assigns and statement.assigns <= self._writers.keys():
                continue  # a listing of what a code cell does too
            problem = problems.code_in_markdown(self._submission, statement.step)
            causes = frozenset({self._failures.setdefault(problem, Failure(problem, -1))})
            self.lost[statement] = causes
            self.undone |= dict.fromkeys(statement.assigns - self._writers.keys(), causes)

    def _follow(self, step: int, own: list[Statement]) -> None:
        raised: dict[Statement | None, list[Raised]] = defaultdict(list)
        for error in self._raised.get(step, ()):
            raised[self._raiser(error, own)].append(error)
        stop = self._stops.get(step)
        stopped = stop and self._stopped_in(step, stop)
        skipping = self.ended  # why the rest of the step does not run
        for statement in own:
            inherited = self._inherited(statement)
            if skipping:
                self._lose(statement, skipping | inherited)
            elif stop and statement is stopped:
                itself, skipping = self._of_incident(stop, step)
                self._lose(statement, itself | inherited)
                self.errors += [(error, itself) for error in raised.get(statement, ())]
                self.ended = skipping if stop.fatal else _NONE
            elif errors := raised.get(statement):
                causes = _joined(self._of_error(each, statement, inherited) for each in errors)
                self._lose(statement, causes)
                if not (statement.imports and errors[-1].error in _IMPORT_ERRORS):
                    skipping = causes  # a failed import alone lets its cell go on
            else:
                self._run(statement, inherited)

    def _raiser(self, error: Raised, own: list[Statement]) -> Statement | None:
        if error.error in names.SYNTAX_ERRORS and not (error.site.module or error.site.callers):
            return own[0]
        found = self.at(error.site)
        alike = [each for each in own if found and each.line == found.line and each.imports]
        if not (found and alike and error.error in _IMPORT_ERRORS):
            return alike[0] if found and found.imports else found
        named = (
            each
            for each in alike
            if f"'{each.imports.rpartition('.')[2]}'" in error.message
            or f"'{each.imports}'" in error.message
        )
        # `from missing import a, b` raises the same error once for each name.
        repeats = [id(each) for each in self._raised[found.step] if each.site == error.site]
        return next(named, alike[min(repeats.index(id(error)), len(alike) - 1)])

    def _stopped_in(self, step: int, incident: Incident) -> Statement | None:
        errors = self._raised.get(step, ())
        interrupts = (each.site for each in errors if each.error == "KeyboardInterrupt")
        return self.at(next(interrupts, Site(running=step, line=incident.line)))

    def _inherited(self, statement: Statement) -> Causes:
        if statement.is_definition or not self.undone:
            return _NONE
        return _joined(self.undone.get(name, _NONE) for name in statement.reads)

    def _lose(self, statement: Statement, causes: Causes) -> None:
        self.lost[statement] = causes
        again = self._imported if statement.imports else set()
        self.undone |= dict.fromkeys(statement.writes - again, causes)

    def _run(self, statement: Statement, inherited: Causes) -> None:
        for name in statement.assigns - {"*"}:
            self.undone.pop(name, None)
        if statement.imports:
            self._imported |= statement.assigns - {"*"}
        if inherited:
            self.affected[statement] = inherited
            self.undone |= dict.fromkeys(statement.writes, inherited)

    def _of_incident(self, incident: Incident, step: int) -> tuple[Causes, Causes]:
        """For the statement that it stopped, and for those that were cut off after it."""
        problem = problems.of_incident(self._submission, incident, self._limits)
        ran = incident.step is not None and self._submission.steps[step].ran_for_author
        itself = Failure(problem, step, _STOPPED_HERE if ran else "")
        later = itself if incident.cause == "crash" else Failure(problem, step, _CUT_OFF)
        return frozenset({itself}), frozenset({later})

    def _of_error(self, error: Raised, statement: Statement, inherited: Causes) -> Causes:
        causes = self._followed(error, inherited) or inherited | {self._root(error, statement)}
        self.errors.append((error, causes))
        return causes

    def _followed(self, error: Raised, inherited: Causes) -> Causes:
        """The earlier failures that explain an error, if it is no more than their consequence."""
        if name := names.undefined(error):
            undone = self.undone.get(name) or self.undone.get("*")
            return undone | inherited if undone else _NONE
        if MISSING_FILE.search(f"{error.error}: {error.message}"):
            for statement, causes in self.lost.items():
                if any("." in w[1:-1] and w in error.message for w in statement.words):
                    return causes | inherited  # that statement would have written the file
        elif not (environment.is_plain_slip(error) or self._lack(error)):
            return inherited
        return _NONE

    def _lack(self, error: Raised) -> str:
        step = error.site.running
        skipped: set[str] = {
            each.what
            for each in self._skipped
            if each.site.running == step or (each.what != "input" and each.site.running < step)
        }
        return environment.lack(error, source_line(self._submission, error.site), skipped)

    def _root(self, error: Raised, statement: Statement) -> Failure:
        submission, step = self._submission, statement.step
        name = names.undefined(error)
        later = self._set_later([name] if name else statement.reads, statement, bool(name))
        problem = problems.of_error(submission, error, later)
        why = ""
        if not environment.is_plain_slip(error):
            ran = submission.steps[step].ran_for_author and not later
            why = self._lack(error) or (environment.RAN_FOR_AUTHOR if ran else "")
        if why == environment.RAN_FOR_AUTHOR:
            problem = problem.model_copy(update={"hint": f"{problem.hint} {_DIFFERS}".strip()})
        failure = self._failures.setdefault(
            (problem.message, error.site), Failure(problem, step, why)
        )
        if failure.problem is problem and not self._is_clean_exit(error):
            self._roots.append(problem)
        return failure

    def _set_later(self, used: Iterable[str], reader: Statement, unset: bool) -> Site | None:
        """Where a name is set further down, by a cell that its author ran before this one."""
        steps = self._submission.steps
        order = steps[reader.step].saved_order or 0
        for name in sorted(used):
            for writer in self._writers.get(name, ()):
                ran_before = 0 < (steps[writer.step].saved_order or 0) < order
                if (writer.step, writer.line) > (reader.step, reader.line) and (
                    name in writer.assigns if unset else ran_before and not writer.imports
                ):
                    return Site(step=writer.step, line=writer.line, running=writer.step)
        return None

    def _is_clean_exit(self, error: Raised) -> bool:
        is_last = error.site.running == len(self._submission.steps) - 1
        return error.error == "SystemExit" and error.message in {"", "0", "None"} and is_last


def _joined(each: Iterable[Causes]) -> Causes:
    """The student's own are kept first, since any one of them makes a loss the student's."""
    found = _NONE.union(*each)
    return frozenset(sorted(found, key=lambda f: (bool(f.environment), f.order))[:_MOST_CAUSES])
