"""A deeper network: three hidden layers, Dropout and early stopping."""

import math

import pytest

from lessongrader.checks import (
    Bands,
    Plot,
    Run,
    Runs,
    Series,
    avoid,
    charts,
    check,
    draw,
    fail,
    figure,
    part,
    remark,
    require,
)

HIDDEN = (256, 128, 64)
SMALLER = (128, 64)


@pytest.fixture
def run(runs: Runs) -> Run:
    deep = runs.on("mnist").where(lambda run: len(run.hidden) >= len(HIDDEN))
    return deep.best(
        "network with three hidden layers trained on MNIST",
        lambda run: (run.hidden == HIDDEN) + all(run.hidden_dropout) + run.stops_early,
        lambda run: bool(run.test),
    )


def compare(deeper: Run, smaller: Run) -> None:
    """Puts beside the written answer what it is about."""
    if smaller.test and smaller.test.is_known:
        figure("test accuracy of 128-64", smaller.test.accuracy)
    series = [
        Series(label=run.shape, x=range(1, len(losses) + 1), y=losses)
        for run in (deeper, smaller)
        if (losses := run.curve("val_loss")) and all(map(math.isfinite, losses))
    ]
    if len(series) == 2:
        title = "Which converges faster"
        draw(Plot(title=title, x_label="epoch", y_label="validation loss", series=series))


@check(
    points=1,
    why="More layers can learn more, and memorise more.",
    hint="Put three Dense layers before the output layer, and train on keras.datasets.mnist.",
)
def test_trained(run: Run, runs: Runs, bands: Bands) -> None:
    """A deeper network is trained on MNIST."""
    remark(f"{len(run.trained_ids):,} images, for {run.epochs} epochs.")
    draw(charts.curves(run, "Loss", bands))
    for smaller in list(runs.on("mnist").with_hidden(*SMALLER))[:1]:
        compare(run, smaller)


@check(
    points=1,
    after=test_trained,
    why="It has more than twice the parameters of the digit classifier.",
    hint="Dense(256), Dense(128) and Dense(64) with ReLU, then ten softmax units, and Adam.",
)
def test_network(run: Run) -> None:
    """Its hidden layers have 256, 128 and 64 units."""
    run.require_recipe(*HIDDEN)
    remark(f"{run.shape}, {run.parameters:,} parameters.")


@check(
    points=2,
    after=test_trained,
    why="Dropout keeps the extra parameters from being spent on memorising.",
    hint="Add keras.layers.Dropout(0.2) after each hidden Dense layer.",
)
def test_dropout(run: Run) -> None:
    """Dropout follows each hidden layer."""
    layers = zip(run.hidden, run.hidden_dropout, strict=True)
    if bare := [str(units) for units, rate in layers if not rate]:
        fail(f"No Dropout follows the hidden layer{'s' * (len(bare) > 1)} of {', '.join(bare)}.")
    remark(f"Rates: {', '.join(f'{rate:g}' for rate in run.hidden_dropout)}.")


@check(
    points=2,
    after=test_trained,
    why="Training loss falls to the end; only validation shows when to stop.",
    hint="Pass callbacks=[keras.callbacks.EarlyStopping(patience=3, restore_best_weights=True)] "
    "to fit(). It watches val_loss.",
)
def test_early_stopping(run: Run) -> None:
    """Early stopping watches held-out training images."""
    with part():
        avoid(run, "no-validation", "test-as-validation")
    with part():
        require(run.stops_early, "Nothing stops this training by a validation metric.")
        remark(f"It ran for {run.epochs} epochs.")


@check(points=1, after=test_trained, why="Weights start small, and suit inputs of about size 1.")
def test_scaled(run: Run) -> None:
    """The pixels are scaled, alike for training and test."""
    run.require_scaled()


@check(
    points=1,
    after=test_trained,
    why="With Dropout on, training accuracy says even less than usual.",
    hint="Call model.evaluate() on the test images, and print the accuracy that it returns.",
)
def test_reported(run: Run) -> None:
    """The test set is scored, and its accuracy is shown."""
    remark(f"{len(run.require_reported().ids):,} test images were scored.")


@check(
    points=2,
    after=test_trained,
    why="A sound workflow reaches this accuracy on any seed.",
    hint="Use dropout rates of 0.5 or less, and a patience that lets training get going.",
)
def test_accuracy(run: Run, bands: Bands) -> None:
    """Test accuracy is that of a correct solution."""
    run.require_accuracy(bands["test accuracy"])
