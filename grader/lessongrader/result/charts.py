"""Charts as data: the judge says what to draw, and the report decides how."""

from typing import Annotated, Literal

from pydantic import Field

from lessongrader.value import Value


class Series(Value):
    label: str
    x: tuple[float, ...]
    y: tuple[float | None, ...]  # None is a gap, such as a loss that became NaN
    style: Literal["line", "points", "levels"] = "line"  # a level is a dash across a category
    names: tuple[str, ...] = ()  # written beside the points


class Range(Value):
    """A shaded range, such as the one that the reference's runs cover."""

    label: str
    x: tuple[float, ...]
    low: tuple[float, ...]
    high: tuple[float, ...]


class Guide(Value):
    """A vertical line, such as the one at the best epoch."""

    label: str
    x: float


class Plot(Value):
    """An exercise's plots of the same two quantities share their vertical axis."""

    kind: Literal["plot"] = "plot"
    title: str
    x_label: str
    y_label: str
    series: tuple[Series, ...]
    ranges: tuple[Range, ...] = ()
    categories: tuple[str, ...] = ()  # names for x = 0, 1, 2 ..., in place of numbers
    x_log: bool = False
    guides: tuple[Guide, ...] = ()
    note: str = ""  # under the chart


class Bars(Value):
    kind: Literal["bars"] = "bars"
    title: str
    values: dict[str, float]
    unit: str = ""
    note: str = ""


class Histogram(Value):
    kind: Literal["histogram"] = "histogram"
    title: str
    x_label: str
    edges: tuple[float, ...]
    counts: dict[str, tuple[int, ...]]  # by group; groups may differ greatly in size
    note: str = ""


class Misread(Value):
    png: bytes
    truth: str
    predicted: str
    confidence: float


class Confusion(Value):
    kind: Literal["confusion"] = "confusion"
    title: str
    classes: tuple[str, ...]
    counts: tuple[tuple[int, ...], ...]  # [true class][predicted class]
    misread: tuple[Misread, ...] = ()
    note: str = ""


Chart = Annotated[Plot | Bars | Histogram | Confusion, Field(discriminator="kind")]
