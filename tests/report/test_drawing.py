import re

import pytest

from lessongrader.report import drawing, student
from lessongrader.report.wording import reading
from lessongrader.result.charts import Bars, Confusion, Histogram, Plot, Range, Series
from lessongrader.result.model import Measurement


def plot(ys, xs=None, **rest):
    series = Series(label="loss", x=range(len(ys)) if xs is None else xs, y=ys)
    return Plot(title="t", x_label="x", y_label="y", series=(series,), **rest)


AWKWARD = {
    "one point": plot([0.5]),
    "constant": plot([2.3] * 20),
    "zeros": plot([0] * 20),
    "nearly constant": plot([1, 1 + 2e-16]),
    "huge": plot([-1.7e308, 1.7e308]),
    "tiny": plot([0, 5e-324]),
    "long": plot([index % 7 for index in range(1000)]),
    "uneven": plot([1, 2, 3], xs=[1, 2]),
    "log of zero": plot([1, 2, 3, 4], xs=[0, 5e-324, 10, 1.7e308], x_log=True),
}
EMPTY = [
    plot([]),
    plot([None, None], x_log=True, ranges=(Range(label="r", x=(), low=(), high=()),)),
    Bars(title="t", values={}),
    Bars(title="t", values={"a": 0}),
    Histogram(title="t", x_label="x", edges=(), counts={}),
    Histogram(title="t", x_label="x", edges=(1, 1), counts={"a": (0,), "b": ()}),
    Confusion(title="t", classes=(), counts=()),
    Confusion(title="t", classes=("a", "b"), counts=((0,),)),
]


@pytest.mark.parametrize("chart", AWKWARD.values(), ids=AWKWARD)
def test_an_awkward_series_is_drawn_inside_its_frame(chart):
    frame, _, (trace,) = drawing.plot(chart)
    points = re.findall(r"([^M ]+),([^M ]+)", trace.line) + re.findall(
        r"M(\S+) (\S+?)m", trace.markers
    )
    assert points
    for x, y in points:
        assert frame.x.span[0] <= float(x) <= frame.x.span[1]
        assert frame.y.span[1] <= float(y) <= frame.y.span[0]


def test_empty_and_awkward_charts_all_render(result, parse):
    charts = (*EMPTY, *AWKWARD.values())
    exercise = result.exercises[0].model_copy(update={"charts": charts})
    page = parse(student.render(result.model_copy(update={"exercises": (exercise,)})))
    assert page.tags().count("figure") == len(charts)
    assert not re.search("nan|inf|None", "".join(page.values("d") + page.values("viewbox")))


def test_a_gap_breaks_the_line_and_a_lone_point_is_marked():
    _, _, (trace,) = drawing.plot(plot([1] * 10 + [None, 2, None] + [3] * 10))
    assert (trace.line.count("M"), trace.markers.count("M")) == (2, 1)


def test_seeds_with_one_score_do_not_hide_each_other():
    seeds = Series(label="seed", x=(0,) * 5, y=(0.8,) * 5, style="points")
    chart = Plot(title="t", x_label="x", y_label="y", series=(seeds,), categories=("wide",))
    assert len(set(re.findall(r"M\S+", drawing.plot(chart)[2][0].markers))) == 5


def test_a_small_group_is_drawn_as_tall_as_a_large_one():
    chart = Histogram(
        title="t", x_label="x", edges=(0, 1), counts={"hits": (9000,), "misses": (3,)}
    )
    hits, misses = (re.findall(r"V([\d.]+)", group.path) for group in drawing.histogram(chart)[1])
    assert hits == misses != []


@pytest.mark.parametrize(
    ("measured", "low", "high", "inside"),
    [
        (0.85, 0.86, 0.9, False),
        (0.87, 0.86, 0.9, True),
        (7, 5, None, True),
        (7, None, 5, False),
        (5, 5, 5, True),
        (4, 5, 5, False),
    ],
)
def test_the_marker_is_on_the_band_just_when_the_value_is(measured, low, high, inside):
    gauge = drawing.gauge(Measurement(label="m", measured=measured, low=low, high=high, ok=inside))
    assert (gauge.band_x <= gauge.marker <= gauge.band_x + gauge.band_width) == inside


def test_a_near_miss_is_not_rounded_onto_its_bound():
    miss = Measurement(label="accuracy", measured=0.859996, low=0.86, ok=False)
    assert reading(miss) == ("0.859996", "at least 0.86")


def test_a_spike_of_the_reference_does_not_flatten_the_students_curve():
    spiky = Range(label="r", x=range(5), low=(0.3,) * 5, high=(0.5, 0.5, 40, 0.5, 0.5))
    frame, (area,), _ = drawing.plot(plot([0.7, 0.6, 0.5, 0.4, 0.4], ranges=(spiky,)))
    assert frame.y.high < 1
    assert min(map(float, re.findall(r",([\d.]+)", area.path))) == frame.y.span[1]


def test_a_band_far_from_the_curve_stays_in_sight():
    band = Range(label="r", x=range(3), low=(0.85,) * 3, high=(0.9,) * 3)
    assert drawing.plot(plot([0.1, 0.1, 0.11], ranges=(band,)))[0].y.high >= 0.9


def test_plots_of_the_same_quantities_share_their_axis():
    low, high = plot([0.4, 0.5]), plot([0.1, 1.8])
    other = plot([0, 99]).model_copy(update={"y_label": "z"})
    charts = (low, high, other)
    assert drawing.plot(low, charts)[0].y == drawing.plot(high, charts)[0].y
    assert drawing.plot(low, charts)[0].y.high == 2
