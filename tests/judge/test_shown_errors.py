"""Errors are read as people print them."""

import pytest

from lessongrader.judge.shown_errors import amounts


@pytest.mark.parametrize(
    "text",
    [
        *("13740.9", "13,740.90 euros", "13.740,9 €", "13 741 €", "$13,741", "13.741", "13_741"),
        *("13740,9", "1.374e+04", "13.7k", "13.74 thousand", "np.float64(13740.9)", "0.5 13740.9"),
    ],
)
def test_a_number_is_read_in_each_usual_spelling(text):
    assert any(share.shows(13740.9) for share in amounts(f"MAE: {text}"))


def test_the_digit_in_a_metrics_name_is_no_number_and_a_sign_counts():
    assert [share.value for share in amounts("R2 = -0.25, R^2 = 91.5%")] == [-0.25, 0.915]
