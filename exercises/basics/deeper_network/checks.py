"""A deeper network: three hidden layers, Dropout and early stopping."""

import math

from lessongrader.checks import (
    Plot,
    Run,
    Runs,
    Series,
    Wanted,
    avoid,
    check,
    draw,
    fail,
    figure,
    part,
    remark,
    require,
    standard,
)

HIDDEN = (256, 128, 64)
SMALLER = (128, 64)
DEEPER = Wanted(
    "network with three hidden layers trained on MNIST",
    data="mnist",
    where=lambda run: len(run.hidden) >= len(HIDDEN),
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


test_trained = standard.trained(
    DEEPER,
    points=1,
    why="More layers can learn more, and memorise more.",
    hint={
        "keras": "Put three Dense layers before the output layer, and train on MNIST.",
        "pytorch": "Put three nn.Linear layers before the output layer, and train on MNIST.",
    },
)
test_network = standard.recipe(
    DEEPER, *HIDDEN, points=1, why="It has more than twice the parameters of the digit classifier."
)


@check(
    points=2,
    each=DEEPER,
    why="Dropout keeps the extra parameters from being spent on memorising.",
    hint={
        "keras": "Add keras.layers.Dropout(0.2) after each hidden Dense layer.",
        "pytorch": "Add nn.Dropout(0.2) after each hidden layer's ReLU.",
    },
)
def test_dropout(run: Run, runs: Runs) -> None:
    """Dropout follows each hidden layer."""
    for smaller in list(runs.on("mnist").with_hidden(*SMALLER))[:1]:
        compare(run, smaller)
    layers = zip(run.hidden, run.hidden_dropout, strict=True)
    if bare := [str(units) for units, rate in layers if not rate]:
        fail(f"No Dropout follows the hidden layer{'s' * (len(bare) > 1)} of {', '.join(bare)}.")
    remark(f"Rates: {', '.join(f'{rate:g}' for rate in run.hidden_dropout)}.")


@check(
    points=2,
    each=DEEPER,
    why="Training loss falls to the end; only validation shows when to stop.",
    hint={
        "keras": "Pass callbacks=[keras.callbacks.EarlyStopping(patience=3, "
        "restore_best_weights=True)] to fit(). It watches val_loss.",
        "pytorch": "Validate after each epoch, and break after 3 epochs without a gain.",
    },
)
def test_early_stopping(run: Run) -> None:
    """Early stopping watches held-out training images."""
    with part():
        avoid(run, "no-validation", "test-as-validation")
    with part():
        require(run.stops_early, "Nothing stops this training by a validation metric.")
        remark(f"It ran for {run.epochs} epochs.")


test_scaled = standard.scaled(DEEPER, points=1)
test_reported = standard.tested(DEEPER, points=1)
test_accuracy = standard.accuracy(
    DEEPER,
    points=2,
    hint="Use dropout rates of 0.5 or less, and a patience that lets training get going.",
)
