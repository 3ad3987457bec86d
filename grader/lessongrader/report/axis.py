"""Axes: where a value falls on the page, and which values get a label."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from lessongrader.report.wording import number

_LARGEST = 1e150  # a diverged loss is drawn at this size at most, so that no span overflows
_STEPS = 5

Span = tuple[float, float]  # the page positions of an axis's low and high ends


class Tick(NamedTuple):
    at: float
    label: str


@dataclass(frozen=True)
class Axis:
    low: float  # as a power of ten, if `log`
    high: float
    span: Span
    labels: Sequence[tuple[float, str]] = ()
    log: bool = False

    def at(self, value: float) -> float:
        value = math.log10(value) if self.log else _bounded(value)
        start, end = self.span
        return round(start + (value - self.low) / (self.high - self.low) * (end - start), 1)

    @property
    def ticks(self) -> list[Tick]:
        return [Tick(self.at(value), label) for value, label in self.labels]


def extent(values: Iterable[float]) -> tuple[float, float]:
    """The least and greatest of `values`, moved apart if they are one, or 0 and 1 if none."""
    values = list(values) or [0, 1]
    low, high = _bounded(min(values)), _bounded(max(values))
    size = max(abs(low), abs(high))
    if size < 1 / _LARGEST:
        return 0, 1
    if high - low <= size * 1e-5:
        return low - size / 10, high + size / 10
    return low, high


def linear(values: Sequence[float], span: Span) -> Axis:
    """Covers `values`, and ends on round numbers. Whole values get whole ticks."""
    low, high = extent(values)
    rough = (high - low) / _STEPS
    power = 10.0 ** math.floor(math.log10(rough))
    step = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= rough * 0.8)
    if all(value == int(value) for value in values):
        step = max(step, 1)
    first, last = math.floor(low / step + 1e-9), math.ceil(high / step - 1e-9)
    labels = [(index * step, number(index * step, 7)) for index in range(first, last + 1)]
    return Axis(first * step, last * step, span, labels)


def logarithmic(values: Sequence[float], span: Span) -> Axis:
    """Covers `values`, which are positive, in whole powers of ten."""
    powers = [math.log10(value) for value in values] or [0]
    first = math.floor(min(powers))
    last = max(math.ceil(max(powers)), first + 1)
    every = math.ceil((last - first) / _STEPS)
    marks = [float(f"1e{power}") for power in range(first, last + 1, every)]
    labels = [(mark, number(mark)) for mark in marks if 0 < mark < math.inf]
    return Axis(first, last, span, labels, log=True)


def categorical(names: Sequence[str], span: Span) -> Axis:
    return Axis(-0.5, len(names) - 0.5, span, list(enumerate(names)))


def _bounded(value: float) -> float:
    return -_LARGEST if value < -_LARGEST else _LARGEST if value > _LARGEST else value
