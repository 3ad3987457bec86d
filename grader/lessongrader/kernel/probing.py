"""Runs an exercise's probes after the last step. `Lab` is all that a probe's author needs."""

import contextlib
import dataclasses
import io
import math
import traceback
from collections.abc import Callable, Mapping
from typing import Any
from unittest.mock import patch

import numpy as np
from matplotlib import pyplot
from pydantic import JsonValue

from lessongrader.course.datasets import DataSet
from lessongrader.evidence.records import Probe
from lessongrader.kernel.recorder.journal import Journal, Trained

_PREFIX = "probe_"
_DEEPEST = 12
_MOST_ITEMS = 20_000


class Lab:
    """The student's finished run."""

    def __init__(self, namespace: Mapping[str, Any], journal: Journal) -> None:
        self._namespace, self._journal = namespace, journal

    def function(self, name: str) -> Callable[..., Any] | None:
        found = self._namespace.get(name)
        return found if callable(found) else None

    def dataset(self, name: str) -> DataSet:
        return self._journal.locator.datasets[name]

    def trained(self, *datasets: str, used_in: str = "") -> Trained | None:
        """The model that the function `used_in` last ran, or else the one last trained."""
        used = self._journal.used_in.get(used_in)
        fitted = [each for each in self._journal.trained.values() if each.rows.dataset in datasets]
        if used and used.rows.dataset in datasets:
            return used
        return fitted[-1] if fitted else None

    def call(self, function: Callable[..., Any], *args: Any, **kwargs: Any) -> dict[str, JsonValue]:
        """`{"value": ...}` as plain data, or `{"error": ...}`: the student's code may do anything."""
        try:
            return {"value": plain(function(*args, **kwargs))}
        except (Exception, SystemExit) as error:  # noqa: BLE001
            return {"error": f"{type(error).__name__}: {error}"[:1000]}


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
        if hasattr(value, "__array__") and np.size(value) <= _MOST_ITEMS:
            return plain(np.asarray(value).tolist(), depth + 1)
    return f"<{type(value).__name__}>"


def run(exercise: str, source: str, namespace: Mapping[str, Any], journal: Journal) -> None:
    module: dict[str, Any] = {}
    lab = Lab(namespace, journal)
    with (
        journal.inside(),
        contextlib.redirect_stdout(io.StringIO()),
        contextlib.redirect_stderr(io.StringIO()),
        patch.object(pyplot, "show", lambda *_, **__: pyplot.close("all")),
    ):
        exec(compile(source, "probes.py", "exec"), module)
        for name in [name for name in module if name.startswith(_PREFIX)]:
            try:
                record = Probe(exercise=exercise, name=name, value=plain(module[name](lab)))
            except Exception:  # noqa: BLE001 - a bug in a probe is reported as the grader's
                record = Probe(exercise=exercise, name=name, error=traceback.format_exc()[-2000:])
            journal.write(record)
        pyplot.close("all")
