"""What a student's function did on generated inputs, held against the right answer."""

import inspect
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from typing import Any, NoReturn

import numpy as np
from numpy.typing import NDArray
from pydantic import ValidationError

from lessongrader.course.cases import Arguments, Cases, load_probes
from lessongrader.evidence.records import Site, Tried
from lessongrader.judge import verdict
from lessongrader.judge.differences import Tolerance, malformed, written
from lessongrader.judge.expected import ON_COMPARISON, Formula, NotStored
from lessongrader.judge.findings import Finding

_load = cache(load_probes)


@dataclass(frozen=True, eq=False)
class Call:
    """One call. `value` is plain data: arrays and tuples have become lists."""

    function: str
    inputs: Arguments
    value: Any
    error: str | None
    stuck_on: Arguments | None = None  # this call was never made, as that one did not return
    use: str = ""  # what was done with a class

    def __str__(self) -> str:
        inputs = self.stuck_on or self.inputs
        arguments = ", ".join(f"{name}={written(v, exactly=True)}" for name, v in inputs.items())
        if self.use:
            return f"{self.function}, on {self.use} with {arguments},"
        return f"{self.function}({arguments})"

    def fail(self, problem: str, mistake: str | None = None) -> NoReturn:
        """`problem` completes a sentence that starts with the call."""
        message = f"{self} {problem}."
        # With a list in its place the call may well work, and the student would be puzzled.
        if self.error and any(isinstance(leaf, np.ndarray) for leaf in _leaves(self.inputs)):
            message += " The numbers in brackets were passed as NumPy arrays."
        if mistake:
            verdict.charge(mistake, message)
        verdict.fail(message)

    def returned(self) -> Any:
        """The value; the check fails if the call raised an exception."""
        if self.error:
            self.fail(f"raised {self.error.rstrip('.')}")
        return self.value

    def array(self, shape: tuple[int, ...]) -> NDArray[np.float64]:
        """The value; the check fails unless that is finite numbers in this shape."""
        if problem := malformed(self.returned(), shape):
            self.fail(f"returned {problem}")
        return np.asarray(self.value, np.float64).reshape(shape)


@dataclass(frozen=True, eq=False)
class Calls:
    """The calls that a `@calls` probe made. Using them fails the check if there is no function."""

    function: str
    defined_at: Site | None
    made: Sequence[Call] | None  # None if there is no such function

    @classmethod
    def of(cls, source: str, probe: str, recorded: object) -> "Calls":
        """The inputs are made anew from the probes' source, so the run has no say in them."""
        cases = _load(source)[probe]
        if not isinstance(cases, Cases):
            raise TypeError(f"{probe} needs @calls(...) to be asked for as Calls")
        try:
            tried = Tried.model_validate(recorded)
        except ValidationError:
            verdict.undecided("What came back from trying your functions cannot be read.")
        if tried.outcomes is None:
            return cls(cases.function, None, None)
        inputs = cases.inputs()
        last = tried.outcomes[-1].error if tried.outcomes else None
        untried = inputs[len(tried.outcomes) :]
        if len(inputs) < len(tried.outcomes) or (untried and not last):
            verdict.undecided("What came back from trying your functions is incomplete.")
        made = [
            Call(cases.function, given, outcome.value, outcome.error)
            for given, outcome in zip(inputs, tried.outcomes, strict=False)
        ]
        made += [Call(cases.function, given, None, last, made[-1].inputs) for given in untried]
        if cases.use:
            use = inspect.getdoc(cases.use) or cases.use.__name__
            made = [replace(call, use=use.partition("\n")[0].rstrip(".")) for call in made]
        return cls(cases.function, tried.site, sorted(made, key=lambda call: _size(call.inputs)))

    def __iter__(self) -> Iterator[Call]:
        """Smallest inputs first, so that a loop of checks stops at the easiest to follow."""
        tally = verdict.tally()
        if self.made is None:
            what = "class" if self.function.rpartition(".")[2][:1].isupper() else "function"
            message = f"There is no {what} {self.function} at the top level of the file."
            if self.function in tally.exercise.missing:
                raise verdict.Blocked(message, tally.exercise.missing[self.function])
            tally.site = None
            raise tally.exercise.missing.setdefault(self.function, verdict.Absent(message))
        if self.defined_at:
            tally.site = self.defined_at
            tally.exercise.subjects.append(_Definition(self.defined_at))
        return iter(self.made)

    def where(self, condition: Callable[[Call], object]) -> "Calls":
        return replace(self, made=self.made and [call for call in self.made if condition(call)])

    def agree(self, formula: Formula) -> bool:
        """Whether `match` would pass."""
        if observe := ON_COMPARISON.get():
            observe([call.inputs for call in self], [formula], False)
        return _Comparison().explains(formula, self)

    def match(
        self,
        formula: Formula,
        typical: Mapping[str, Formula | Sequence[Formula]] | None = None,
        *,
        only: Collection[str] = (),
        atol: float = 1e-5,
        rtol: float = 1e-4,
    ) -> None:
        """Fails, showing the smallest failing input, unless each call agrees with `formula`.

        `formula` takes the probe's arguments by name. It returns a number, an array, a list of
        them or, for several results, a dict, whose order is that of the student's tuple; `only`
        picks among its keys. `typical` gives wrong formulas by the id of their mistake: one that
        reproduces all the calls names the cause. The tolerance admits float32.
        """
        comparison, calls = _Comparison(only, atol, rtol), list(self)
        if not calls:
            raise LookupError(f"no call of {self.function} is left to compare")
        mistaken = [
            (name, each)
            for name, formulas in (typical or {}).items()
            for each in ([formulas] if callable(formulas) else formulas)
        ]
        if observe := ON_COMPARISON.get():
            observe([call.inputs for call in calls], [formula, *(f for _, f in mistaken)], True)
        problems = []
        for call in calls:
            with suppress(NotStored):  # a bundle may lack the value for one input
                expected = formula(**call.inputs)
                if not all(np.isfinite(leaf).all() for leaf in _leaves(expected)):
                    raise ValueError(f"the expected value of {call} is not finite")
                problems.append((call, comparison.problem(call, expected)))
        if not problems:
            raise NotStored
        wrong = [(call, problem) for call, problem in problems if problem]
        if not wrong:
            verdict.remark(f"{self.function} is right on {len(problems)} inputs.")
            return
        causes = (name for name, each in mistaken if comparison.explains(each, self))
        call, problem = wrong[0]
        count = f". It is wrong on {len(wrong)} of {len(problems)} inputs; this is the smallest"
        is_counted = len(wrong) > 1 and not any(each.stuck_on for each, _ in wrong)
        call.fail(problem + count * is_counted, next(causes, None))


@dataclass(frozen=True)
class _Definition:
    """Marks where an exercise's work begins, so that its written answer can be found."""

    site: Site

    @property
    def mistakes(self) -> list[Finding]:
        return []


class _Comparison(Tolerance):
    def explains(self, formula: Formula, calls: Calls) -> bool:
        compared = False
        for call in calls:
            with suppress(NotStored):
                if not self._reproduces(formula, call):
                    return False
                compared = True
        return compared or not calls.made

    def _reproduces(self, formula: Formula, call: Call) -> bool:
        try:
            expected = formula(**call.inputs)
        except ValueError:  # a wrong formula may trip over a shape, as the student's did
            return call.error is not None
        return not self.problem(call, expected)

    def problem(self, call: Call, expected: Any) -> str | None:
        if call.error:
            return f"raised {call.error.rstrip('.')}"
        found = self.difference(call.value, expected)
        return found and f"returned {found}"


def _leaves(value: Any) -> Iterator[Any]:
    if isinstance(value, Mapping | list | tuple):
        for item in value.values() if isinstance(value, Mapping) else value:
            yield from _leaves(item)
    else:
        yield value


def _size(inputs: Arguments) -> int:
    return sum(map(np.size, _leaves(inputs)))
