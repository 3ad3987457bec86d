"""What a student's function did on generated inputs, held against the right answer."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Any, NoReturn

import numpy as np
from numpy.typing import NDArray
from pydantic import ValidationError

from lessongrader.course.cases import Arguments, Cases
from lessongrader.evidence.records import Site, Tried
from lessongrader.judge import verdict
from lessongrader.judge.differences import Tolerance, malformed, written
from lessongrader.judge.findings import Finding

Formula = Callable[..., Any]


@dataclass(frozen=True, eq=False)
class Call:
    """One call. `value` is plain data: arrays and tuples have become lists."""

    function: str
    inputs: Arguments
    value: Any
    error: str | None

    def __str__(self) -> str:
        arguments = ", ".join(f"{name}={written(value)}" for name, value in self.inputs.items())
        return f"{self.function}({arguments})"

    def fail(self, problem: str, mistake: str | None = None) -> NoReturn:
        """`problem` completes a sentence that starts with the call."""
        if mistake:
            verdict.charge(mistake, f"{self} {problem}.")
        verdict.fail(f"{self} {problem}.")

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
        if len(inputs) != len(tried.outcomes):
            verdict.undecided("What came back from trying your functions is incomplete.")
        made = [
            Call(cases.function, given, outcome.value, outcome.error)
            for given, outcome in zip(inputs, tried.outcomes, strict=True)
        ]
        return cls(cases.function, tried.site, sorted(made, key=lambda call: _size(call.inputs)))

    def __iter__(self) -> Iterator[Call]:
        """Smallest inputs first, so that a loop of checks stops at the easiest to follow."""
        tally = verdict.tally()
        if self.made is None:
            message = f"There is no function {self.function} at the top level of the file."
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
        wrong = []
        for call in calls:
            expected = formula(**call.inputs)
            if not all(np.isfinite(leaf).all() for leaf in _leaves(expected)):
                raise ValueError(f"the expected value of {call} is not finite")
            if problem := comparison.problem(call, expected):
                wrong.append((call, problem))
        if not wrong:
            verdict.remark(f"{self.function} is right on {len(calls)} inputs.")
            return
        causes = (
            name
            for name, formulas in (typical or {}).items()
            for each in ([formulas] if callable(formulas) else formulas)
            if comparison.explains(each, self)
        )
        call, problem = wrong[0]
        count = f". It is wrong on {len(wrong)} of {len(calls)} inputs; this is the smallest"
        call.fail(problem + count * (len(wrong) > 1), next(causes, None))


@dataclass(frozen=True)
class _Definition:
    """Marks where an exercise's work begins, so that its written answer can be found."""

    site: Site

    @property
    def mistakes(self) -> list[Finding]:
        return []


class _Comparison(Tolerance):
    def explains(self, formula: Formula, calls: Calls) -> bool:
        return all(self._reproduces(formula, call) for call in calls)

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


@cache
def _load(source: str) -> dict[str, Any]:
    module: dict[str, Any] = {}
    exec(compile(source, "probes.py", "exec"), module)
    return module


def _leaves(value: Any) -> Iterator[Any]:
    if isinstance(value, Mapping | list | tuple):
        for item in value.values() if isinstance(value, Mapping) else value:
            yield from _leaves(item)
    else:
        yield value


def _size(inputs: Arguments) -> int:
    return sum(map(np.size, _leaves(inputs)))
