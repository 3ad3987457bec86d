"""What the standard charts say, as the report draws them."""

from math import nan
from types import SimpleNamespace

from lessongrader.judge import standard_charts as charts
from lessongrader.report.page import _environment

NO_BANDS = SimpleNamespace(envelope=lambda *_: None)


def drawn(chart):
    return str(_environment().get_template("charts.html").module.figure(chart))


def curves(**history):
    return charts.curves(SimpleNamespace(curve=history.get), "Loss", NO_BANDS)


def test_curves_mark_the_best_epoch():
    assert "best epoch: 2" in drawn(curves(loss=(3, 2, 1), val_loss=(3, 2, 4)))


def test_a_loss_of_nan_is_said_in_words_and_not_drawn_as_an_empty_frame():
    html = drawn(curves(loss=(nan, nan), val_loss=(nan, nan)))
    assert "NaN (not a number) in epoch 1" in html
    assert "<svg" not in html


def test_each_category_shows_its_mean():
    chart = charts.by_category("Seeds", "accuracy", {"a": (0.5, 0.75), "b": (), "c": (1,)})
    assert (chart.series[1].x, chart.series[1].y) == ((0, 2), (0.625, 1))
    assert "</svg>mean</li>" in drawn(chart)


def test_each_size_is_named():
    html = drawn(charts.against_size("Sizes", "accuracy", {"big": (900, 0.9), "wee": (9, 0.5)}))
    assert html.index(">wee<") < html.index(">big<")


def test_a_chart_from_part_of_the_test_split_says_so():
    data = SimpleNamespace(y=range(70_000), test_start=60_000)
    sample, whole = (SimpleNamespace(data=data, ids=range(rows)) for rows in (2000, 10_000))
    assert "2,000 of the 10,000" in charts.sample_note(sample)
    assert not charts.sample_note(whole)
