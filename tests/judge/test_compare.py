"""Shape, then finiteness, then tolerance."""

import numpy as np
import pytest

from lessongrader.course.calibration import Band, Calibration
from lessongrader.judge import verdict
from lessongrader.judge.bands import Bands
from lessongrader.judge.compare import Mismatch, expect
from lessongrader.judge.findings import Finding
from lessongrader.judge.scores import Figure


class Anything:
    def __eq__(self, other):
        return True


@pytest.fixture(autouse=True)
def tally():
    token = verdict.CURRENT.set(verdict.Tally(verdict.Sheet()))
    yield verdict.tally()
    verdict.CURRENT.reset(token)


@pytest.fixture
def band():
    band = Band(low=0.8, high=0.9, mean=0.85, deviation=0.01, samples=30)
    return Bands(Calibration(bands={"accuracy": band}))["accuracy"]


@pytest.mark.parametrize(
    ("measured", "expected", "said"),
    [
        ([], 0.5, "shape"),
        (np.full((3, 1), 0.5), [0.5] * 3, "shape"),
        (0.5, [0.5] * 3, "shape"),
        ([np.nan], 0.5, "shape"),
        (np.nan, 0.5, "not finite"),
        ([0.5, "inf"], [0.5, 0.5], "not finite"),
        ([0.5, 0.6], [0.5, 0.5], "1 of 2 differ"),
        (Anything(), 0.5, "not numeric"),
        ("0.5", 0.5, "not numeric"),
        (None, 0.5, "not numeric"),
        ([[1], [1, 2]], [[1], [1]], "not numeric"),
    ],
)
def test_a_mismatch_names_the_first_thing_that_is_wrong(measured, expected, said):
    with pytest.raises(Mismatch, match=said) as caught:
        expect(measured, "it").close_to(expected)
    assert caught.value.measured is measured
    assert np.allclose(caught.value.expected[0], expected, atol=1e-4)


def test_a_failed_assert_costs_only_its_own_part(tally):
    for value in (1, 2):
        with verdict.part():
            assert value == 2
    assert (tally.shares, len(tally.stops)) == ([0, 1], 1)


def test_a_match_is_recorded_with_its_bounds(tally):
    expect(0.504, "it").close_to(0.5, atol=0.01, rtol=0)
    (seen,) = tally.measurements
    assert (seen.measured, seen.low, seen.high, seen.ok) == (0.504, 0.49, 0.51, True)


def test_better_than_the_band_is_fine_unless_it_is_only_a_claim(tally, band):
    expect(0.99, "accuracy").at_least(band)
    with pytest.raises(verdict.Undecided):
        expect(Figure(0.85, False, 0.1, 0), "accuracy").at_least(band)
    assert tally.unverified


def test_no_band_admits_what_guessing_reaches(tally, band):
    expect(Figure(0.81, True, 0.1, 0), "accuracy").at_least(band)
    with pytest.raises(Mismatch):
        expect(Figure(0.81, True, 0.81, 0), "accuracy").at_least(band)


def test_a_score_far_above_its_band_is_for_the_instructor_to_look_at(tally, band):
    expect(Figure(band.band.high, True, 0.1, 0), "accuracy").at_least(band)
    assert tally.exercise.attention == []
    expect(Figure(1, True, 0.1, 0), "accuracy").at_least(band)
    assert tally.exercise.attention == ["above-band"]


def test_a_mistake_that_was_charged_is_followed_through_but_not_to_any_depth(tally, band):
    with pytest.raises(Mismatch):
        expect(0.78, "accuracy").at_least(band)
    tally.exercise.charged["unscaled-input"] = Finding("unscaled-input", "")
    expect(0.78, "accuracy").at_least(band)
    with pytest.raises(verdict.Blocked):
        expect(0.1, "accuracy").at_least(band)
