"""Runs an exercise's probes after the last step. `Lab` is all that a probe's author needs."""

from __future__ import annotations

import contextlib
import dataclasses
import importlib
import io
import itertools
import math
import signal
import sys
import traceback
from collections.abc import Callable, Collection, Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any
from unittest.mock import patch

import numpy as np
from pydantic import JsonValue

from lessongrader.course.cases import TRYING, Cases, Missing, load_probes
from lessongrader.course.datasets import DataSet
from lessongrader.evidence.records import Probe, Returned, Tried

if TYPE_CHECKING:  # the judge loads probes too, for their inputs, and must stay light
    from lessongrader.kernel.recorder.journal import Journal, Trained

_DEEPEST = 12
_MOST_ITEMS = 20_000
_MOST_YIELDED = 1000  # a generator may be endless
_CALL_SECONDS = 5  # of CPU time, which a busy machine does not use up


class _TooSlow(BaseException):
    """Not an `Exception`, which the student's code might catch."""


class Lab:
    """The student's finished run."""

    def __init__(self, namespace: dict[str, Any], journal: Journal) -> None:
        self._namespace, self._journal = namespace, journal

    def function(self, name: str) -> Callable[..., Any] | None:
        """A function or class, wherever `variable` would find it."""
        from lessongrader.kernel.habits import reused_names  # too heavy for the judge

        short = name.rpartition(".")[2]
        reused_names.restore(self._namespace, short)
        return next((s[short] for s in self._scopes(name) if callable(s.get(short))), None)

    def variable(self, name: str) -> Any:
        """From the top level of the file, or else of a module of the student's that it imports.

        `module.name` is looked for in that module first. If there is none, the check fails.
        """
        short = name.rpartition(".")[2]
        for scope in self._scopes(name):
            if short in scope:
                return scope[short]
        raise Missing(f"There is no variable {name} at the top level of the file.")

    def _scopes(self, name: str) -> Iterator[Mapping[str, Any]]:
        module = name.rpartition(".")[0]
        if module and self._was_given(module):
            try:
                yield vars(importlib.import_module(module))
            except (Exception, SystemExit) as error:
                cause = f"{type(error).__name__}: {error}"[:500]
                raise Missing(f"Your module {module} cannot be imported: {cause}") from error
        yield self._namespace
        for imported in list(sys.modules.values()):
            scope = getattr(imported, "__dict__", {})
            if self._journal.is_students(str(scope.get("__file__"))):
                yield scope

    def _was_given(self, module: str) -> bool:
        file = Path(*module.split(".")).with_suffix(".py")
        return any(path.parts[-len(file.parts) :] == file.parts for path in self.files)

    def dataset(self, name: str) -> DataSet:
        return self._journal.locator.datasets[name]

    @property
    def files(self) -> list[Path]:
        """What lay in the working directory before the first cell ran."""
        return self._journal.given

    def row_id(self, values: Any) -> int:
        """The id that an example has in `Score.ids` if a model is given exactly these values."""
        return int(self._journal.locator.find(np.asarray(values, np.float32).reshape(1, -1))[1][0])

    def trained(self, *datasets: str, used_in: str = "") -> Trained | None:
        """The model that the function `used_in` last ran, or else the one last trained."""
        used = self._journal.used_in.get(used_in)
        fitted = [each for each in self._journal.trained.values() if each.rows.dataset in datasets]
        if used and used.rows.dataset in datasets:
            return used
        return fitted[-1] if fitted else None

    def call(self, function: Callable[..., Any], *args: Any, **kwargs: Any) -> dict[str, JsonValue]:
        """`{"value": ...}` as plain data, or `{"error": ...}`: the call may do anything."""
        trying = TRYING.set(True)
        try:
            value = function(*args, **kwargs)
            if isinstance(value, Iterator):
                value = list(itertools.islice(value, _MOST_YIELDED))
            return {"value": plain(value)}
        except (Exception, SystemExit) as error:  # noqa: BLE001
            return {"error": f"{type(error).__name__}: {error}"[:1000]}
        finally:
            TRYING.reset(trying)


@contextlib.contextmanager
def _time_limit() -> Iterator[None]:
    """A function that never returns must not cost the others their turn."""

    def interrupt(*_: object) -> None:
        raise _TooSlow

    if sys.platform == "win32":  # there, only the limit for a cell applies
        yield
        return
    signal.signal(signal.SIGVTALRM, interrupt)
    signal.setitimer(signal.ITIMER_VIRTUAL, _CALL_SECONDS)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)


def _tried(cases: Cases, lab: Lab, journal: Journal) -> Tried:
    if not (function := lab.function(cases.function)):
        return Tried()
    outcomes, called = [], partial(cases.use, function) if cases.use else function
    try:
        for arguments in cases.inputs():
            with _time_limit():
                outcomes.append(Returned.model_validate(lab.call(called, *arguments.values())))
    except _TooSlow:
        outcomes.append(
            Returned(error=f"TimeoutError: it had not returned after {_CALL_SECONDS} s")
        )
    # A class does not know its line, but its methods do.
    members = vars(function).values() if isinstance(function, type) else [function]
    return Tried(site=next(filter(None, map(journal.definition, members)), None), outcomes=outcomes)


def plain(value: Any, depth: int = 0) -> JsonValue:
    """Data with no behaviour left, so that no object has a say in how it is compared."""
    if value is None or type(value) in (bool, int):
        return value  # type: ignore[no-any-return]
    if isinstance(value, str):
        return str.encode(value[:2000], errors="replace").decode()
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else str(float(value))
    if depth < _DEEPEST:
        if hasattr(value, "_asdict"):
            value = value._asdict()
        elif dataclasses.is_dataclass(value) or type(value).__name__ == "SimpleNamespace":
            value = vars(value)
        if isinstance(value, Mapping):
            return {str(key)[:200]: plain(item, depth + 1) for key, item in value.items()}
        if isinstance(value, list | tuple) and len(value) <= _MOST_ITEMS:
            return [plain(item, depth + 1) for item in value]
        if getattr(value, "requires_grad", None) is True:  # a tensor, which NumPy would refuse
            value = value.detach()
        if hasattr(value, "__array__") and math.prod(np.shape(value)) <= _MOST_ITEMS:
            return plain(np.asarray(value).tolist(), depth + 1)
    return f"<{type(value).__name__}>"


def run(
    exercise: str,
    source: str,
    namespace: dict[str, Any],
    journal: Journal,
    done: Collection[str] = (),
) -> list[str]:
    """Runs the probes that are not `done`, and returns their names."""
    lab = Lab(namespace, journal)
    with (
        journal.inside(),
        np.errstate(all="ignore"),
        contextlib.redirect_stdout(io.StringIO()),
        contextlib.redirect_stderr(io.StringIO()),
        _discarding_figures(),
    ):
        probes = {name: probe for name, probe in load_probes(source).items() if name not in done}
        for name, probe in probes.items():
            try:
                if isinstance(probe, Cases):
                    value = _tried(probe, lab, journal).model_dump(mode="json")
                    record = Probe(exercise=exercise, name=name, value=value)
                else:
                    record = Probe(exercise=exercise, name=name, value=plain(probe(lab)))
            except Missing as absence:
                record = Probe(exercise=exercise, name=name, error=f"{Missing.PREFIX}{absence}")
            except Exception:  # noqa: BLE001 - a bug in a probe is reported as the grader's
                record = Probe(exercise=exercise, name=name, error=traceback.format_exc()[-2000:])
            journal.write(record)
    return list(probes)


@contextlib.contextmanager
def _discarding_figures() -> Iterator[None]:
    if not (pyplot := sys.modules.get("matplotlib.pyplot")):
        yield
        return
    with patch.object(pyplot, "show", lambda *_, **__: pyplot.close("all")):
        yield
    pyplot.close("all")
