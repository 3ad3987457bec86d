"""`@check`, which makes a test a check."""

import inspect
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import wraps
from typing import Any

import pytest

from lessongrader.judge.runs import Runs
from lessongrader.judge.selection import Wanted
from lessongrader.judge.verdict import part

Function = Callable[..., None]


@dataclass(frozen=True)
class Check:
    points: float
    why: str
    hint: str
    after: tuple[Function, ...]
    hidden: bool = False
    hints: tuple[tuple[str, str], ...] = ()  # by framework, in the place of `hint`

    def worded_for(self, framework: str) -> "Check":
        return replace(self, hint=dict(self.hints).get(framework, self.hint))


def check(
    *,
    points: float,
    why: str = "",
    hint: str | Mapping[str, str] = "",
    after: Function | Sequence[Function] = (),
    hidden: bool = False,
    each: Wanted | Iterable[Any] | None = None,
) -> Callable[[Function], Function]:
    """Makes a test a check. Its docstring is its title.

    It is not run, and earns nothing, unless the checks in `after` earned something.
    A `hint` may be given for each framework; the first serves for any other.
    A `hidden` check is left out of the students' bundle, and does not tell what it found.
    With `each` it is run once for each `case`, for an equal share of the points. A case that is
    `Wanted` also gives it the `run` that was picked, or the whole `group`.
    """
    hints = (("", hint),) if isinstance(hint, str) else tuple(hint.items())
    needed = (after,) if callable(after) else tuple(after)
    settings = Check(points, why, hints[0][1], needed, hidden, hints)
    if not hidden and any(map(is_hidden, settings.after)):
        raise TypeError("a check that comes after a hidden one must be hidden too")
    mark: Callable[[Function], Function] = pytest.mark.check(settings=settings)
    if each is None:
        return mark
    cases = [each] if isinstance(each, Wanted) else list(each)
    return lambda function: mark(_over(cases, function))


def is_hidden(function: object) -> bool:
    marks = getattr(function, "pytestmark", ())
    return any(mark.name == "check" and mark.kwargs["settings"].hidden for mark in marks)


def _over(cases: list[Any], function: Function) -> Function:
    asked = inspect.signature(function).parameters
    are_wanted = all(isinstance(case, Wanted) for case in cases)
    supplied = {"case", "run", "group"} if are_wanted else {"case"}

    @wraps(function)
    def test(runs: Runs, **fixtures: Any) -> None:
        for case in cases:
            with part():
                given = {"case": case, "runs": runs, **fixtures}
                if are_wanted:
                    group = runs.pick_all(case)
                    given |= {"group": group, "run": group[-1]}
                function(**{name: given[name] for name in asked})

    names = {"runs", *asked} - supplied
    fixtures = [inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY) for name in sorted(names)]
    vars(test)["__signature__"] = inspect.Signature(fixtures)
    return test
