"""A digit classifier: MNIST from loading to single predictions."""

import re

import numpy as np
import pytest

from lessongrader.checks import (
    Bands,
    Run,
    Runs,
    Score,
    Shown,
    avoid,
    charge,
    charts,
    check,
    draw,
    expect,
    fail,
    figure,
    remark,
    softmax,
)

HIDDEN = (128, 64)
DIGIT = re.compile(r"(?<![\d.])\d(?![\d%]|\.\d)")
CERTAIN = re.compile(r"(?<![\d.])1\.(?=[ \]])")  # how NumPy prints a rounded 0.9999
NEARBY = 2  # lines between a digit and its confidence


def confidences_shown(shown: Shown, chances: np.ndarray, since: int, accuracy: float) -> int:
    """How many printed figures are the confidence in a digit that is printed close by."""
    lines = [line for line in shown.lines if line.step >= since and not line.is_progress]
    top, digits = chances.max(axis=1), chances.argmax(axis=1)
    figures, explained = set(), np.zeros(len(top), bool)
    for at, line in enumerate(lines[:2000]):
        near = " ".join(each.text for each in lines[max(0, at - NEARBY) : at + NEARBY + 1])
        named = np.isin(digits, [int(digit) for digit in DIGIT.findall(near)])
        printed = [(found.start(), 1, 0.01) for found in CERTAIN.finditer(line.text)]
        printed += [
            (share.position, share.value, share.unit)
            for share in line.shares
            if share.unit > 1e-3 or not share.shows(accuracy)
        ]
        for position, value, unit in printed:
            if (rows := named & (np.abs(top - value) < unit + 1e-5)).any():
                figures.add((at, position))
                explained |= rows
    return min(len(figures), int(explained.sum()))


@pytest.fixture
def run(runs: Runs) -> Run:
    return runs.on("mnist").best(
        "network trained on MNIST",
        lambda run: (run.is_dense and run.hidden == HIDDEN) + bool(run.test),
        lambda run: -run.faults + any(each.is_known for each in run.predictions),
    )


@check(
    points=1,
    why="MNIST is small enough to train in seconds, and hard enough to need a network.",
    hint="Load keras.datasets.mnist and pass its training images to fit().",
)
def test_trained(run: Run, bands: Bands) -> None:
    """A network is trained on MNIST."""
    remark(f"{len(run.trained_ids):,} images, for {run.epochs} epochs.")
    draw(charts.curves(run, "Loss", bands))
    for name, label in (("accuracy", "training"), ("val_accuracy", "validation")):
        for last in run.curve(name)[-1:]:
            figure(f"{label} accuracy", last)


@check(
    points=2,
    after=test_trained,
    why="The hidden layers find features, and softmax turns them into ten probabilities.",
    hint="Dense(128) and Dense(64) with ReLU, then Dense(10, activation='softmax'), and Adam.",
)
def test_network(run: Run) -> None:
    """It is Dense 784-128-64-10."""
    run.require_recipe(*HIDDEN)
    remark(f"{run.shape}, {run.parameters:,} parameters.")


@check(points=1, after=test_trained, why="Weights start small, and suit inputs of about size 1.")
def test_scaled(run: Run) -> None:
    """The pixels are scaled, alike for training and test."""
    run.require_scaled()


@check(points=1, after=test_trained, why="Validation guides training, so that the test need not.")
def test_validated(run: Run) -> None:
    """Some training images are held out for validation."""
    remark(f"{len(run.require_validated().ids):,} images.")


@check(
    points=1,
    after=test_trained,
    why="Only images that played no part in training say how the model will do in use.",
    hint="Call model.evaluate() on the test images, and print the accuracy that it returns.",
)
def test_reported(run: Run) -> None:
    """The test set is scored, and its accuracy is shown."""
    remark(f"{len(run.require_reported().ids):,} test images were scored.")


@check(
    points=2,
    after=test_trained,
    why="A sound workflow reaches this accuracy on any seed.",
    hint="Train on all the images for five epochs, and keep each image with its label.",
)
def test_accuracy(run: Run, bands: Bands) -> None:
    """Test accuracy is that of a correct solution."""
    if test := run.test or run.on_test_split:
        draw(charts.confusion(test, "Which digits are taken for which"))
    run.require_accuracy(bands["test accuracy"])


@check(
    points=2,
    after=test_trained,
    why="The probability says how far a single answer can be trusted.",
    hint="For each row p of model.predict(x_test[:5]), print p.argmax() and p.max().",
)
def test_predictions(run: Run, shown: Shown) -> None:
    """Five predictions are printed with their confidence."""
    first_test_row = run.data.test_start
    made = [
        score.only(score.ids >= first_test_row)
        for score in run.predictions
        if score.rows.dataset == run.dataset and score.ids.max() >= first_test_row
    ]
    if not made:
        avoid(run, "missing-batch-axis")
        fail("The model never predicts a test image.")
    if run.test and run.test.consistent and not any(score.consistent for score in made):
        run.avoid_other_scaling(made[-1])
    accuracy = run.test.accuracy if run.test else -1
    chances, since = Score.joined(made).probabilities, made[0].site.running
    count = confidences_shown(shown, chances, since, accuracy)
    if count < 5 <= confidences_shown(shown, softmax(chances), since, accuracy):
        message = "The confidences shown are a softmax of what are already probabilities."
        charge("logits-confused", message, made[-1].site)
    expect(count, "the number of predictions printed with their confidence").at_least(5)
