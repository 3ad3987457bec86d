"""The method behind the bands, and the bands that ship."""

import runpy
from pathlib import Path

import numpy as np
import pytest

from lessongrader import bundled
from lessongrader.authoring.calibrate import band, variants
from lessongrader.authoring.samples import Edits
from lessongrader.course.calibration import Calibration
from lessongrader.course.catalog import Course
from lessongrader.course.settings import read_settings
from lessongrader.judge.findings import KINDS

EXERCISES = list(Course().exercises.values())


@pytest.mark.parametrize(
    ("draw", "fewest"),
    # A score gets the wider of two intervals, and so may fail less often than stated.
    [(lambda g, n: g.lognormal(1, 0.3, n), 0.012), (lambda g, n: g.beta(80, 20, n), 0.005)],
    ids=["a ratio", "a score"],
)
def test_a_further_run_falls_below_its_band_about_as_often_as_stated(draw, fewest):
    runs = draw(np.random.default_rng(0), (3000, 31))
    below = np.mean([last < band(rest, rate=0.02).low for *rest, last in runs])
    assert fewest < below < 0.028


def test_a_band_from_few_runs_ends_where_nothing_has_been_learnt():
    accuracies, losses = [0.6, 0.7, 0.9, 0.8, 0.65, 0.85], [0.2, 0.5, 0.3, 0.6, 0.25, 0.4]
    assert band(accuracies, 0.001).low < 1 / 3 and band(losses, 0.001).high > 1
    assert band(accuracies, 0.001, [0.45] * 6).low == 0.45
    assert band(losses, 0.001, [0.9] * 6).high == 0.9


def test_variants_use_each_value_equally_often():
    drawn = [each["EPOCHS"] for each in variants(Course().exercises["fashion-mnist"], 30)]
    assert {drawn.count(value) for value in drawn} == {5}


@pytest.mark.parametrize(
    "exercise", [e for e in EXERCISES if e.bands.exists()], ids=lambda e: e.name
)
def test_shipped_bands_rest_on_thirty_runs(exercise):
    calibration = Calibration.read(exercise.bands)
    assert calibration.runs >= 30
    assert "keras" in calibration.versions


def test_every_mistake_has_a_sample_that_must_raise_it():
    files = [path for each in EXERCISES if (path := each.samples / "edits.toml").exists()]
    files += bundled.SCAFFOLD.glob("*/edits.toml")
    files.append(Path(__file__).parents[1] / "pytorch/samples/edits.toml")
    edits = [read_settings(path, Edits) for path in files]
    raised = {
        m for each in edits for edit in (each.wrong | each.right).values() for m in edit.mistakes
    }
    # No exercise or template has a series, so the answers to forecasts are a test's own.
    forecasts = runpy.run_path(str(Path(__file__).parents[1] / "judge/test_tasks.py"))["FORECASTS"]
    assert set(KINDS) <= raised | {verdict for _, verdict in forecasts.values()}
