"""Model sizes: what a hidden layer buys, and what a larger one does."""

from lessongrader.checks import (
    Bands,
    Run,
    Runs,
    Shown,
    Wanted,
    absent,
    advise,
    avoid,
    blocked,
    charge,
    charts,
    check,
    draw,
    expect,
    figure,
    part,
    require,
    same_rows,
    standard,
)

SIZES = [
    Wanted("784-10 network", data="mnist", hidden=(), called=r"784\D{1,4}10\b|7\D?850"),
    Wanted("784-32-10 network", data="mnist", hidden=(32,), called=r"\b32\b|25\D?450"),
    Wanted(
        "784-128-64-10 network",
        data="mnist",
        hidden=(128, 64),
        called=r"\b128\b|109\D?386",
        sign=lambda run: run.shows("accuracy", "validation"),
    ),
]


@check(
    points=3,
    each=SIZES,
    why="Each step adds one thing: first a non-linearity, then size.",
    hint="Build a new model for each of the hidden widths (), (32,) and (128, 64), with ReLU.",
)
def test_three_sizes(run: Run, case: Wanted) -> None:
    """The three networks are trained on MNIST."""
    run.require_classifier()
    avoid(run, "refit-trained-model")
    message = f"A hidden layer of the {case.what} has no activation, so it is still linear."
    require("linear" not in run.hidden_activations, message)


test_scaled = standard.scaled(SIZES, points=1)


@check(points=2, each=SIZES, why="The choice of images moves accuracy as much as the last jump.")
def test_same_validation(run: Run, runs: Runs) -> None:
    """All three are validated on the same held-out training images."""
    ids = run.require_validated().ids
    avoid(run, "test-in-training")
    first = next(other for size in SIZES for other in runs.find(size) if other.held_out)
    if not same_rows(first.validation_ids, ids):
        charge("unequal-comparison", "The networks were validated on different images.")


@check(
    points=2,
    each=SIZES,
    why="A sound workflow reaches these accuracies on any seed.",
    hint="Train on all the images, for five epochs or more.",
)
def test_accuracy(run: Run, case: Wanted, runs: Runs, bands: Bands) -> None:
    """Each reaches the validation accuracy of a correct solution."""
    held, name = run.held_out or blocked("This needs validation data."), case.what.split()[0]
    accuracy = figure(f"{name}: validation accuracy", held.accuracy)
    found = {
        size.what.split()[0]: (other.parameters, other.held_out.accuracy)
        for size in SIZES
        for other in runs.find(size)
        if other.held_out and other.held_out.is_known
    }
    draw(charts.against_size("Accuracy against size", "validation accuracy", found))
    if "linear" in run.hidden_activations:
        blocked(f"{name} cannot reach this without an activation.")
    expect(accuracy, f"the validation accuracy of {name}").at_least(bands[name])


@check(
    points=2,
    each=SIZES,
    why="Side by side, the figures show what each jump costs and buys.",
    hint={
        "keras": "Print each one's model.count_params() and history.history['val_accuracy'][-1].",
        "pytorch": "Print sum(p.numel() for p in model.parameters()) and the validation accuracy.",
    },
)
def test_table(run: Run, case: Wanted, runs: Runs, shown: Shown) -> None:
    """A table shows each one's validation accuracy and parameter count."""
    if run.test and all(other.test for size in SIZES for other in runs.find(size)):
        advise("tuned-on-test", "All three sizes are scored on the test set.", run.test.site)
    with part():
        standard.require_shown(runs, case, "accuracy", "validation", among=SIZES)
    with part():
        if not any(map(shown.has_count, (run.parameters, run.trainable_parameters))):
            absent(f"The parameter count of the {case.what} is not printed.")
