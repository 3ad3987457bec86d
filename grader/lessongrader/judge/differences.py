"""Puts in words how a function's result differs from the right one, part by part."""

import textwrap
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lessongrader.judge.compare import as_numbers

_LONGEST = 240  # characters of one value in a message
_MOST_ITEMS, _MOST_EXACT = 16, 40  # entries of a result, and of an input, that are shown in full


@dataclass(frozen=True)
class Tolerance:
    only: Collection[str] = ()  # the parts that count; by default, all
    atol: float = 1e-5
    rtol: float = 1e-4

    def difference(self, value: Any, expected: Any) -> str | None:
        if isinstance(expected, Mapping | list):
            return self._difference_in_parts(value, expected)
        numbers = _in_shape(value, np.shape(expected))
        if numbers is None:
            return malformed(value, np.shape(expected))
        if np.isclose(numbers, expected, self.rtol, self.atol, equal_nan=True).all():
            return None
        return f"{written(numbers)}, where {written(expected)} is right"

    def _difference_in_parts(
        self, value: Any, expected: Mapping[str, Any] | list[Any]
    ) -> str | None:
        if isinstance(expected, list):
            parts, wanted = {f"item {i}": v for i, v in enumerate(expected)}, "a list"
        else:
            parts, wanted = dict(expected), f"({', '.join(expected)})"
        if isinstance(value, dict):  # or a named tuple, whose fields the student has named
            value = [value[name] for name in (parts if set(parts) == set(value) else value)]
        if not isinstance(value, list) or len(value) != len(parts):
            return f"{written(value)}, where {wanted} with {len(parts)} items is asked for"
        for (name, right), given in zip(parts.items(), value, strict=True):
            if (not self.only or name in self.only) and (found := self.difference(given, right)):
                return f"for {name} {found}"
        return None


def _in_shape(value: Any, shape: tuple[int, ...]) -> NDArray[np.float64] | None:
    """Nothing is broadcast, but one number may come wrapped in an array."""
    numbers = as_numbers(value)
    if numbers is None or not (numbers.shape == shape or (not shape and numbers.size == 1)):
        return None
    return numbers.reshape(shape)


def malformed(value: Any, shape: tuple[int, ...]) -> str | None:
    wanted = f"an array of shape {shape}" if shape else "one number"
    numbers = as_numbers(value)
    if numbers is None:
        return f"{written(value)}, where {wanted} is asked for"
    if _in_shape(value, shape) is None:
        return f"{written(numbers)}, of shape {numbers.shape}, where {wanted} is asked for"
    return None if np.isfinite(numbers).all() else f"{written(numbers)}, which is not finite"


def written(value: Any, exactly: bool = False) -> str:
    """`exactly` is for an input: rounded or cut short, it might be one that does not fail."""

    def number(real: float) -> str:
        real = float(real) + 0.0  # no "-0"
        return repr(real).removesuffix(".0") if exactly else f"{real:.6g}"

    most = _MOST_EXACT if exactly else _MOST_ITEMS
    if isinstance(value, np.ndarray | np.generic):
        formats: Any = {"float_kind": number}
        text = np.array2string(
            np.asarray(value), separator=", ", threshold=most, edgeitems=2, formatter=formats
        )
    elif isinstance(value, list):
        items = [written(item, exactly) for item in value[:most]]
        text = f"[{', '.join(items)}{', ...' * (len(value) > most)}]"
    else:
        text = number(value) if isinstance(value, float) else repr(value)
    return textwrap.shorten(text, _LONGEST * most // _MOST_ITEMS, placeholder=" ...")
