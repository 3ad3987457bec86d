"""Evidence that version 0.1.0 saved is judged as it was then."""

import json
from pathlib import Path

import pytest

from lessongrader.authoring.recording import read_evidence
from lessongrader.course.catalog import Course
from lessongrader.course.datasets import load_all
from lessongrader.judge.context import Context
from lessongrader.judge.runs import find_runs

FILE = Path(__file__).with_name("evidence.json")


def test_every_record_and_output_is_kept():
    stored, evidence = json.loads(FILE.read_bytes()), read_evidence(FILE)
    assert len(evidence.records) == len(stored["records"]) + 1  # the fit held the grader's scoring
    assert len(evidence.recomputed) == len(stored["recomputed"])
    assert len(evidence.outputs) == len(stored["outputs"])


def test_its_runs_have_the_figures_that_they_had():
    runs = find_runs(Context(read_evidence(FILE), load_all(Course().datasets)))
    (network,), (booster,) = runs, runs.estimators
    assert (network.hidden, network.plotted, network.mistakes) == ((64, 32, 16), ["val_loss"], [])
    assert network.stops_early and network.restores_best and network.is_timed and booster.is_timed
    assert network.test.verified and network.on_test_split.verified
    assert network.test.f1() == pytest.approx(0.7931034482758621)
    assert booster.test.f1() == pytest.approx(0.797752808988764)
