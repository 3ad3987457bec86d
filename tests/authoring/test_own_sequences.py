"""Recurrent models on an author's own sequences, through `inspect` and plain pytest."""

import os
import re
import subprocess
import sys

import numpy as np
import pytest

from lessongrader.authoring.scaffold import scaffold

COURSE = """\
[lessons]
sequences = ["signals", "words"]

[datasets.signals]
title = "signals"
file = "signals.npz"
classes = ["low", "high"]

[datasets.words]
title = "words"
file = "words.npz"
classes = ["common", "rare"]
"""
SUBMISSION = """\
import keras
import numpy as np

def train(layers, x_train, y_train, x_test, y_test, **options):
    model = keras.Sequential([keras.Input(x_train.shape[1:]), *layers])
    model.add(keras.layers.Dense(1, activation="sigmoid"))
    model.compile(keras.optimizers.Adam(0.02), "binary_crossentropy", metrics=["accuracy"])
    model.fit(x_train, y_train, epochs=2, verbose=0, **options)
    accuracy = model.evaluate(x_test, y_test, verbose=0)[1]
    print(accuracy)

data = dict(np.load("signals.npz"))
mean, deviation = data["x_train"].mean((0, 1)), data["x_train"].std((0, 1))
data.update({name: (data[name] - mean) / deviation for name in ("x_train", "x_test")})
train([keras.layers.LSTM(4)], **data, validation_split=0.2)
gru = keras.layers.Bidirectional(keras.layers.GRU(4))
train([keras.layers.Embedding(60, 4), gru], **np.load("words.npz"))
"""
CHECKS = '''\
from lessongrader.checks import avoid, check, expect

@check(points=1)
def test_shown(runs, shown):
    """The accuracy that is printed is the one that the grader recomputes."""
    run = runs.on("{name}").best("network")
    assert run.test.verified and shown.has(run.test.accuracy, run.site)
    expect(run.test.accuracy, "accuracy").at_least(0.7)

@check(points=1)
def test_validated(runs):
    """It is validated."""
    avoid(runs.on("{name}").best("network"), "no-validation")

@check(points=1, after=test_validated)
def test_after(runs):
    """It waits on another check."""
'''


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    root, random = tmp_path_factory.mktemp("course"), np.random.default_rng(0)
    y = random.integers(0, 2, 500)
    sets = {
        "signals": (random.normal(y[:, None, None], 2, (500, 10, 2)) * [50, 900]).astype(np.int16),
        "words": random.integers(0, 45, (500, 8)) + 15 * y[:, None],
    }
    for name, x in sets.items():
        scaffold(root, "sequences", name)
        np.savez(
            root / f"{name}.npz", x_train=x[:400], y_train=y[:400], x_test=x[400:], y_test=y[400:]
        )
        folder = root / "exercises" / "sequences" / name
        (folder / "exercise.toml").write_text('rubric = []\ndatasets = ["signals", "words"]')
        (folder / "checks.py").write_text(CHECKS.format(name=name))
    (root / "exercises/course.toml").write_text(COURSE)
    (root / "answer.py").write_text(SUBMISSION)
    return root


def run(root, *words):
    environment = {**os.environ, "LESSONGRADER_CACHE": str(root / "cache"), "COLUMNS": "200"}
    call = [sys.executable, "-m", *words]
    return subprocess.run(call, cwd=root, env=environment, capture_output=True, text=True)


@pytest.fixture(scope="module")
def inspected(root):
    done = run(root, "lessongrader", "inspect", "answer.py", "--course", ".", "--save", "run.json")
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_recurrent_models_are_recorded_and_verified(inspected):
    _, signals, words = inspected.split("\n\n")
    assert signals.startswith("Keras run 1, cell 1, line 8")
    assert "layers       LSTM, Dense" in signals
    assert "320 rows of signals, shape (10, 2)" in signals
    assert "Embedding, Bidirectional, GRU, Dense" in words
    for name, text in (("signals", signals), ("words", words)):
        assert re.search(rf"test +100 rows of {name}.*accuracy [\d.]+, verified", text)
    # Token numbers are large, but they are not unscaled inputs.
    assert re.findall(r"mistake +([\w-]+)", inspected) == ["no-validation"]


@pytest.mark.usefixtures("inspected")
def test_pytest_judges_each_exercise_on_a_submission(root):
    done = run(root, "pytest", "--submission", "answer.py", "-ra")
    assert "1 failed, 4 passed, 1 skipped" in done.stdout, done.stdout
    assert "FAILED exercises/sequences/words/checks.py::test_validated" in done.stdout
    assert "fit() had no validation data" in done.stdout


@pytest.mark.usefixtures("inspected")
def test_pytest_selects_checks_on_stored_evidence(root):
    done = run(root, "pytest", "--evidence", "run.json", "-k", "shown")
    assert done.returncode == 0, done.stdout
    assert "2 passed, 4 deselected" in done.stdout


def test_pytest_refuses_a_file_that_is_not_evidence(root):
    done = run(root, "pytest", "--evidence", "answer.py")
    assert done.returncode == pytest.ExitCode.USAGE_ERROR
    assert "answer.py is not evidence" in done.stdout
