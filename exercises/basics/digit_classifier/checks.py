"""A digit classifier: MNIST from loading to single predictions."""

import re

import numpy as np

from lessongrader.checks import (
    Run,
    Score,
    Shown,
    Wanted,
    absent,
    avoid,
    charge,
    check,
    expect,
    softmax,
    standard,
)

HIDDEN = (128, 64)
NETWORK = Wanted("network trained on MNIST", data="mnist", sign=lambda run: run.hidden == HIDDEN)
REPORT_ROW = re.compile(r"\s*[\w ]+(\s+[01]\.\d+){3}\s+\d+\s*")  # of a classification report
DIGIT = re.compile(r"(?<![\d.])\d(?![\d%]|\.\d)")
CERTAIN = re.compile(r"(?<![\d.])1\.(?=[ \]])")  # how NumPy prints a rounded 0.9999
NEARBY = 2  # lines between a digit and its confidence


def confidences_shown(shown: Shown, chances: np.ndarray, since: int, accuracy: float) -> int:
    """How many printed figures are the confidence in a digit that is printed close by."""
    lines = [line for line in shown.lines if line.step >= since and not line.is_progress]
    lines = [line for line in lines if not REPORT_ROW.fullmatch(line.text)]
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


test_trained = standard.trained(
    NETWORK,
    points=1,
    why="MNIST is small enough to train in seconds, and hard enough to need a network.",
    hint={
        "keras": "Load keras.datasets.mnist and pass its training images to fit().",
        "pytorch": "Load torchvision.datasets.MNIST and train on its training images.",
    },
)
test_network = standard.recipe(
    NETWORK,
    *HIDDEN,
    points=2,
    why="The hidden layers find features, and softmax turns them into ten probabilities.",
)
test_scaled = standard.scaled(NETWORK, points=1)
test_validated = standard.validated(NETWORK, points=1)
test_reported = standard.tested(NETWORK, points=1)
test_accuracy = standard.accuracy(NETWORK, points=2, chart="Which digits are taken for which")


@check(
    points=2,
    each=NETWORK,
    why="The probability says how far a single answer can be trusted.",
    hint={
        "keras": "For each row p of model.predict(x_test[:5]), print p.argmax() and p.max().",
        "pytorch": "For each row p of model(x_test[:5]).softmax(1), print p.argmax() and p.max().",
    },
)
def test_predictions(run: Run, shown: Shown) -> None:
    """Five predictions are printed with their confidence."""
    run.require_traced()
    made = [
        score.only(is_test)
        for score in run.predictions
        if score.rows.dataset == run.dataset and (is_test := run.is_test_row(score.ids)).any()
    ]
    if not made:
        avoid(run, "missing-batch-axis")
        absent("The model never predicts a test image.")
    if run.test and run.test.consistent and not any(score.consistent for score in made):
        run.avoid_other_scaling(made[-1])
    accuracy = run.test.accuracy if run.test else -1
    chances, since = Score.joined(made).probabilities, made[0].site.running
    count = confidences_shown(shown, chances, since, accuracy)
    if count < 5 <= confidences_shown(shown, softmax(chances), since, accuracy):
        message = "The confidences shown are a softmax of what are already probabilities."
        charge("logits-confused", message, made[-1].site)
    if count < 5 and made[-1].use.in_training_mode:
        avoid(run, "scored-in-training-mode")
    said = [claim for claim in shown.claims(made[0].site) if claim.metric == "confidence"]
    if count < 5 and len(said) > 1 and all(claim.share.shows(accuracy) for claim in said):
        message = f"You print {said[0].share.text} as each confidence. That is the test accuracy."
        charge("misreported-figure", message, said[0].site)
    expect(count, "the number of predictions printed with their confidence").at_least(5)
