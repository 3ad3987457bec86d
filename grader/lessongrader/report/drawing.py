"""The geometry of each kind of chart. The macros in `charts.html` turn it into SVG."""

import textwrap
from collections.abc import Iterable, Sequence
from itertools import groupby, pairwise
from math import inf
from statistics import median_high, median_low
from typing import NamedTuple

from lessongrader.report import axis
from lessongrader.report.axis import Axis, Tick
from lessongrader.result.charts import Bars, Chart, Confusion, Histogram, Plot, Range, Series
from lessongrader.result.model import Measurement

# A chart is as wide as a phone, so its labels are never scaled down by much.
WIDTH = 360
_RIGHT, _TOP, _BOTTOM = 330, 24, 196
_CHARACTER = 6.4  # the width of one character of a label
_FEW = 12  # a line with no more points than this has each one marked

# Relative to the point marked. With the dash patterns, they tell series apart without colour.
_MARKERS = (
    "m-3.5 0a3.5 3.5 0 1 0 7 0a3.5 3.5 0 1 0-7 0",
    "m-3-3h6v6h-6z",
    "m0-4l4 7h-8z",
    "m0-4.5l4.5 4.5l-4.5 4.5l-4.5-4.5z",
    "m0 4l4-7h-8z",
    "m-3.5-3.5l7 7m0-7l-7 7",
)

Point = tuple[float, float]


class Frame(NamedTuple):
    x: Axis
    y: Axis
    x_label: str
    y_label: str
    x_ticks: list[tuple[float, list[str]]]  # each label as lines that fit between its neighbours


class Caption(NamedTuple):
    text: str
    x: float
    y: float
    anchor: str  # "start" or "end"


class Trace(NamedTuple):
    label: str
    style: int
    line: str
    markers: str
    key_marker: str
    names: list[Caption]


class Area(NamedTuple):
    label: str
    style: int
    path: str


class Bar(NamedTuple):
    label: str
    value: float
    x: float
    width: float


class Square(NamedTuple):
    row: int
    column: int
    images: int
    shade: float


class Gauge(NamedTuple):
    """In per cent of the gauge's width."""

    band_x: float
    band_width: float
    marker: float | None


def plot(chart: Plot, others: Iterable[Chart] = ()) -> tuple[Frame, list[Area], list[Trace]]:
    """It shares its vertical axis with those of `others` that plot the same two quantities."""
    curves = [_runs(series, chart.x_log) for series in chart.series]
    outlines = [_outline(shaded, chart.x_log) for shaded in chart.ranges]
    points = [point for runs in (*curves, outlines) for run in runs for point in run]
    xs = [x for x, _ in points]

    labels = chart.x_label, chart.y_label
    alike = (p for p in others if isinstance(p, Plot) and (p.x_label, p.y_label) == labels)
    y = axis.linear([y for each in (chart, *alike) for y in _heights(each)], (_BOTTOM, _TOP))
    if chart.categories:
        x = axis.categorical(chart.categories, _beside(y))
    else:
        x = (axis.logarithmic if chart.x_log else axis.linear)(xs, _beside(y))

    def placed(run: Iterable[Point]) -> list[Point]:
        return [(x.at(across), min(max(y.at(up), _TOP), _BOTTOM)) for across, up in run]

    areas = [
        Area(shaded.label, index % len(_MARKERS), _area(placed(outline), bool(chart.categories)))
        for index, (shaded, outline) in enumerate(zip(chart.ranges, outlines, strict=True))
        if outline
    ]
    traces = [
        _trace(series, index % len(_MARKERS), [placed(run) for run in runs], bool(chart.categories))
        for index, (series, runs) in enumerate(zip(chart.series, curves, strict=True))
    ]
    return _frame(x, y, chart.x_label, chart.y_label), areas, traces


def guides(chart: Plot, frame: Frame) -> list[Caption]:
    """Each stands at the top of its line."""
    left, right = frame.x.span
    drawn = (each for each in chart.guides if each.x > 0 or not chart.x_log)
    placed = (_caption(each.label, frame.x.at(each.x), _TOP) for each in drawn)
    return [each for each in placed if left <= each.x <= right]


def histogram(chart: Histogram, unit: str = "count") -> tuple[Frame, list[Area]]:
    """Several groups are drawn as shares of themselves, or a small one would vanish."""
    shares = len(chart.counts) > 1
    heights = [
        [100 * count / (sum(counts) or 1) if shares else count for count in counts]
        for counts in chart.counts.values()
    ]
    y = axis.linear([0, *(height for group in heights for height in group)], (_BOTTOM, _TOP))
    x = axis.linear(chart.edges, _beside(y))

    groups = []
    for index, (label, counts) in enumerate(chart.counts.items()):
        path = ""
        for (low, high), height in zip(pairwise(chart.edges), heights[index], strict=False):
            if height:
                slot = (x.at(high) - x.at(low)) / len(heights)
                left = x.at(low) + slot * (index + 0.12)
                path += f"M{left:.1f} {y.at(0)}V{y.at(height)}h{slot * 0.76:.1f}V{y.at(0)}z"
        groups.append(Area(f"{label} ({sum(counts):,})", index % len(_MARKERS), path))
    return _frame(x, y, chart.x_label, "% of each group" if shares else unit), groups


def bars(chart: Bars) -> list[Bar]:
    """Lengths run from zero, so that they compare as the values do."""
    x = Axis(*axis.extent([0, *chart.values.values()]), (0, WIDTH))
    return [
        Bar(label, value, min(x.at(0), x.at(value)), round(abs(x.at(value) - x.at(0)), 1))
        for label, value in chart.values.items()
    ]


def confusion(chart: Confusion) -> list[Square]:
    """Errors are shaded against the worst error: beside the diagonal they would all look white."""
    size = range(len(chart.classes))
    counts = [
        (row, column, count)
        for row, line in zip(size, chart.counts, strict=False)
        for column, count in zip(size, line, strict=False)
    ]
    worst = max([1, *(count for row, column, count in counts if row != column)])
    return [
        Square(row, column, count, 0 if row == column else round(0.6 * count / worst, 2))
        for row, column, count in counts
    ]


def gauge(measurement: Measurement) -> Gauge:
    measured, low, high = measurement.measured, measurement.low, measurement.high
    x = Axis(*axis.extent(v for v in (measured, low, high) if v is not None), (20, 80))
    start = 0 if low is None else x.at(low)
    end = 100 if high is None else x.at(high)
    width = max(end - start, 1)  # an exact value still needs a band that can be seen
    marker = None if measured is None else x.at(measured)
    return Gauge(round((start + end - width) / 2, 1), round(width, 1), marker)


def _heights(chart: Plot) -> list[float]:
    """What the axis must cover: the curves, and a ribbon only if it would be out of sight."""
    heights = [y for each in chart.series for run in _runs(each, chart.x_log) for _, y in run]
    lowest, highest = min(heights, default=inf), max(heights, default=-inf)
    for shaded in (each for each in chart.ranges if each.low and each.high):
        low, high = median_low(shaded.low), median_high(shaded.high)  # less any spike
        if chart.categories:
            heights += [*shaded.low, *shaded.high]
        elif low > highest or high < lowest:
            heights += [low, high]
    return heights


def _caption(text: str, x: float, y: float) -> Caption:
    """On the side of its point that has more room."""
    return Caption(text, x, y, "end" if x > 0.6 * WIDTH else "start")


def _beside(y: Axis) -> axis.Span:
    return 12 + round(_CHARACTER * max(len(label) for _, label in y.labels)), _RIGHT


def _frame(x: Axis, y: Axis, x_label: str, y_label: str) -> Frame:
    room = int((x.span[1] - x.span[0]) / max(len(x.labels), 1) / _CHARACTER)

    def wrapped(tick: Tick) -> list[str]:
        return textwrap.wrap(tick.label, max(room, 10), max_lines=2, placeholder="…")

    return Frame(x, y, x_label, y_label, [(tick.at, wrapped(tick)) for tick in x.ticks])


def _runs(series: Series, log: bool) -> list[list[Point]]:
    """The stretches of a series between its gaps."""
    points = (
        None if y is None or (log and x <= 0) else (x, y)
        for x, y in zip(series.x, series.y, strict=False)
    )
    return [list(filter(None, run)) for drawn, run in groupby(points, key=bool) if drawn]


def _outline(shaded: Range, log: bool) -> list[Point]:
    """Out along the lower edge and back along the upper."""
    columns = [
        column
        for column in zip(shaded.x, shaded.low, shaded.high, strict=False)
        if column[0] > 0 or not log
    ]
    return [(x, low) for x, low, _ in columns] + [(x, high) for x, _, high in reversed(columns)]


def _area(outline: Sequence[Point], discrete: bool) -> str:
    """A ribbon; or a box at each x, where nothing lies between one x and the next."""
    if not discrete and len(outline) > 2:
        return _polyline(outline) + "z"
    edges = zip(outline[: len(outline) // 2], reversed(outline), strict=False)
    return "".join(f"M{x - 22:.1f} {low}V{high}h44V{low}z" for (x, low), (_, high) in edges)


def _trace(series: Series, style: int, runs: Sequence[Sequence[Point]], discrete: bool) -> Trace:
    joined = series.style == "line"
    marked = [point for run in runs for point in run]
    if series.style == "levels":
        return Trace(
            series.label, style, "".join(f"M{x - 28:.1f} {y}h56" for x, y in marked), "", "", []
        )
    names = [_caption(name, *point) for name, point in zip(series.names, marked, strict=False)]
    if joined and len(marked) > _FEW:
        marked = [run[0] for run in runs if len(run) == 1]  # a line cannot show a lone point
    elif not joined and discrete:
        marked = _fanned(marked)
    return Trace(
        series.label,
        style,
        line="".join(_polyline(run) for run in runs if len(run) > 1) if joined else "",
        markers="".join(f"M{x} {y}{_MARKERS[style]}" for x, y in marked),
        key_marker=_MARKERS[style] if marked else "",
        names=names,
    )


def _fanned(points: Iterable[Point]) -> list[Point]:
    """Moves a category's points apart, since seeds often score alike and would hide each other."""
    fanned = []
    for x, group in groupby(sorted(points, key=lambda point: point[0]), key=lambda point: point[0]):
        ys = [y for _, y in group]
        gap = min(8, 40 / len(ys))
        fanned += [(round(x + gap * (i - (len(ys) - 1) / 2), 1), y) for i, y in enumerate(ys)]
    return fanned


def _polyline(points: Iterable[Point]) -> str:
    return "M" + " ".join(f"{x},{y}" for x, y in points)
