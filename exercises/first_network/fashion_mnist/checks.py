"""Fashion-MNIST: the lesson's whole workflow on a harder data set."""

import pytest

from lessongrader.checks import (
    Bands,
    Run,
    Runs,
    avoid,
    charts,
    check,
    draw,
    part,
    remark,
    require,
)

HIDDEN = (128, 64)


@pytest.fixture
def run(runs: Runs) -> Run:
    return runs.on("fashion-mnist").best(
        "network trained on Fashion-MNIST",
        lambda run: (run.is_dense and run.hidden == HIDDEN) + bool(run.test),
        lambda run: -run.faults + run.saved_as(".keras") + bool(run.plotted),
    )


@check(
    points=1,
    why="The same workflow on other data shows what depends on the data.",
    hint="Load keras.datasets.fashion_mnist and pass its training images to fit().",
)
def test_trained(run: Run, bands: Bands) -> None:
    """A network is trained on Fashion-MNIST."""
    remark(f"{len(run.trained_ids):,} images, for {run.epochs} epochs.")
    draw(charts.curves(run, "Loss", bands))
    if run.curve("accuracy"):
        draw(charts.curves(run, "Accuracy", bands, "accuracy"))


@check(
    points=1,
    after=test_trained,
    why="With the network unchanged, any drop in accuracy is down to the data.",
    hint="Dense(128) and Dense(64) with ReLU, then Dense(10, activation='softmax'), and Adam.",
)
def test_network(run: Run) -> None:
    """It is the lesson's network, 784-128-64-10."""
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
    why="The gap between the two curves shows overfitting at a glance.",
    hint="Call plt.plot(history.history['loss']), and the same for 'val_loss'.",
)
def test_plotted(run: Run) -> None:
    """The training and validation curves are plotted."""
    plotted = run.plotted
    require(plotted, "No curve of this training is plotted.")
    if run.held_out:
        paired = any(f"val_{name}" in plotted for name in plotted)
        require(paired, f"{plotted[0]} is plotted without its counterpart.")
    remark(f"Plotted: {', '.join(plotted)}.")


@check(
    points=2,
    after=test_trained,
    why="Only images that played no part in training say how the model will do in use.",
    hint="Call model.evaluate() on the test images, and print the accuracy that it returns.",
)
def test_reported(run: Run) -> None:
    """The test set is scored, and its accuracy is shown."""
    avoid(run, "test-not-evaluated", "train-metric-reported")
    test = require(run.test, "The test set was never scored.")
    with part():
        remark(f"{len(test.ids):,} test images were scored.")
    with part():
        run.require_reported()


@check(
    points=2,
    after=test_trained,
    why="A sound workflow reaches this accuracy on any seed.",
    hint="Train on all the images for five epochs or more, and keep each image with its label.",
)
def test_accuracy(run: Run, bands: Bands) -> None:
    """Test accuracy is that of a correct solution."""
    if test := run.test or run.on_test_split:
        draw(charts.confusion(test, "Which garments are taken for which"))
    run.require_accuracy(bands["test accuracy"])


@check(
    points=1,
    after=test_trained,
    why="A model that is not saved has to be trained again before anyone can use it.",
    hint="After training, call model.save('fashion.keras').",
)
def test_saved(run: Run) -> None:
    """The trained model is saved as a .keras file."""
    require(run.saved_as(".keras"), "These weights were never saved to a .keras file.")
