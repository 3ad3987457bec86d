"""Expected values, which stand in for the checks' formulas in a students' bundle.

`pack` empties each formula, marks it `@stored(label)`, and writes what it returned for the bundle's
inputs to a JSON file beside the Python file.
"""

import hashlib
import inspect
import json
from collections.abc import Callable, Mapping, Sequence
from contextvars import ContextVar
from functools import cache, partial, wraps
from pathlib import Path
from typing import Any

import numpy as np

from lessongrader.course.cases import Arguments
from lessongrader.judge.verdict import Undecided

Formula = Callable[..., Any]
SUFFIX = ".expected.json"
RAISED = {"raised": True}

# Set while `pack` runs the checks. It gets each comparison's inputs and formulas, and whether the
# comparison awards points.
ON_COMPARISON: ContextVar[Callable[[Sequence[Arguments], Sequence[Formula], bool], None] | None] = (
    ContextVar("on_comparison", default=None)
)


class NotStored(Undecided):
    def __init__(self) -> None:
        super().__init__(
            "Your bundle holds no expected value for this. Your instructor's run decides it."
        )


def stored(label: str) -> Callable[[Formula], Formula]:
    def decorate(emptied: Formula) -> Formula:
        def look_up(*args: Any, **kwargs: Any) -> Any:
            table = _table(Path(emptied.__globals__["__file__"]).with_suffix(SUFFIX))
            found = table.get(call_key(label, emptied, args, kwargs) or "")
            if found is None:
                raise NotStored
            if found == RAISED:
                raise ValueError("the formula does not accept these arguments")
            return decode(found)

        return labelled(look_up, emptied, label)

    return decorate


def labelled(wrapper: Formula, function: Formula, label: str) -> Formula:
    """The label identifies the function where it is another formula's argument."""
    wraps(function)(wrapper).__dict__["label"] = label
    return wrapper


@cache
def _table(path: Path) -> dict[str, Any]:
    return dict(json.loads(path.read_bytes())) if path.exists() else {}


def call_key(
    label: str, function: Formula, args: Sequence[Any], kwargs: Mapping[str, Any]
) -> str | None:
    """Identifies a call. None unless its arguments and closure are data or functions."""
    try:
        bound = inspect.signature(function).bind(*args, **kwargs)
        bound.apply_defaults()
        return data_key([label, _closure(function), bound.arguments])
    except (TypeError, ValueError, RecursionError):
        return None


def data_key(value: Any) -> str:
    """Single precision, so that the last digits of another machine's arithmetic do not count."""
    return hashlib.sha256(json.dumps(_encoded(value, _identity)).encode()).hexdigest()[:20]


def _closure(function: Formula) -> list[Any]:
    return [cell.cell_contents for cell in function.__closure__ or ()]


def _identity(value: Any) -> Any:
    if isinstance(value, partial):
        return _encoded([value.func, value.args, value.keywords], _identity)
    if callable(value) and hasattr(value, "label") and hasattr(value, "__wrapped__"):
        return _encoded([value.label, _closure(value.__wrapped__)], _identity)
    if callable(value) and hasattr(value, "__name__") and not inspect.ismethod(value):
        return value.__name__
    array = _numbers(value)
    return [array.shape, hashlib.sha256(array.astype("<f4").tobytes()).hexdigest()]


def encode(value: Any) -> Any:
    """As JSON that keeps lists, tuples, dicts and arrays apart. TypeError for other objects."""

    def exactly(leaf: Any) -> Any:
        if type(leaf) in (bool, int, float):
            return leaf
        array = _numbers(leaf)
        return {"array": [array.dtype.name, array.shape, array.ravel().tolist()]}

    return _encoded(value, exactly)


def _encoded(value: Any, leaf: Callable[[Any], Any]) -> Any:
    if value is None or isinstance(value, str):
        return value
    if isinstance(value, Mapping):
        return {"dict": [[_encoded(k, leaf), _encoded(v, leaf)] for k, v in value.items()]}
    if isinstance(value, list | tuple):
        items = [_encoded(item, leaf) for item in value]
        return items if isinstance(value, list) else {"tuple": items}
    return leaf(value)


def _numbers(value: Any) -> np.ndarray:
    if isinstance(value, int | float) or hasattr(value, "__array__"):
        array = np.asarray(value)
        if array.dtype.kind in "biuf":
            return array
    raise TypeError(f"{type(value).__name__} is not plain data")


def decode(value: Any) -> Any:
    match value:
        case {"dict": pairs}:
            return {decode(key): decode(item) for key, item in pairs}
        case {"tuple": items}:
            return tuple(map(decode, items))
        case {"array": [dtype, shape, numbers]}:
            return np.array(numbers, dtype).reshape(shape)[()]
        case list():
            return list(map(decode, value))
    return value
