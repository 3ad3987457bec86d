"""Model sizes: what a hidden layer buys, and what a larger one does."""

from lessongrader.checks import (
    Bands,
    Plot,
    Run,
    Runs,
    Series,
    Shown,
    advise,
    avoid,
    blocked,
    charge,
    check,
    draw,
    expect,
    fail,
    figure,
    part,
    require,
    same_rows,
)

SIZES = {"784-10": (), "784-32-10": (32,), "784-128-64-10": (128, 64)}


def is_tabled(run: Run, shown: Shown) -> bool:
    """Whether the validation accuracy, of the last or the best epoch, is printed."""
    curve, held = run.curve("val_accuracy"), run.held_out
    values = [*curve[-1:], *([max(curve)] if curve else [])]
    values += [held.accuracy] if held and held.is_known else []
    return any(shown.lines_with(value, run.site, slack=4e-4) for value in values)


def sized(runs: Runs, name: str) -> Run:
    """Of several, the one made beside the other sizes, and not the lesson's example."""
    digits = runs.on("mnist")
    others = [run for run in digits if run.hidden in SIZES.values() and run.hidden != SIZES[name]]
    return digits.with_hidden(*SIZES[name]).best(
        f"{name} network trained on MNIST",
        lambda run: any(other.site.running == run.site.running for other in others),
        lambda run: -run.faults,
        lambda run: any(same_rows(other.validation_ids, run.validation_ids) for other in others),
        lambda run: is_tabled(run, run.context.shown),
    )


@check(
    points=3,
    why="Each step adds one thing: first a non-linearity, then size.",
    hint="Build a new model for each of the hidden widths (), (32,) and (128, 64), with ReLU.",
)
def test_three_sizes(runs: Runs) -> None:
    """The three networks are trained on MNIST."""
    for name in SIZES:
        with part():
            run = sized(runs, name)
            run.require_classifier()
            avoid(run, "refit-trained-model")
            require(
                "linear" not in run.hidden_activations,
                f"A hidden layer of {name} has no activation, so the network is still linear.",
            )


@check(points=1, why="Weights start small, and suit inputs of about size 1.")
def test_scaled(runs: Runs) -> None:
    """The pixels are scaled."""
    for name in SIZES:
        with part():
            sized(runs, name).require_scaled()


@check(
    points=2,
    why="Which images are held out moves accuracy about as much as the last jump in size does.",
)
def test_same_validation(runs: Runs) -> None:
    """All three are validated on the same held-out training images."""
    held = []
    for name in SIZES:
        with part():
            run = sized(runs, name)
            ids = run.require_validated().ids
            avoid(run, "test-in-training")
            held.append(ids)
            if not same_rows(held[0], held[-1]):
                charge("unequal-comparison", "The networks were validated on different images.")


@check(
    points=2,
    why="A sound workflow reaches these accuracies on any seed.",
    hint="Train on all the images for five epochs or more, and keep each image with its label.",
)
def test_accuracy(runs: Runs, bands: Bands) -> None:
    """Each reaches the validation accuracy of a correct solution."""
    points = {}
    for name in SIZES:
        with part():
            run = sized(runs, name)
            held = run.held_out or blocked("This needs validation data.")
            points[run.parameters] = figure(f"{name}: validation accuracy", held.accuracy)
            if "linear" in run.hidden_activations:
                blocked(f"{name} cannot reach this without an activation.")
            expect(held.accuracy, f"the validation accuracy of {name}").at_least(bands[name])
    if points:
        yours = Series(label="your networks", x=tuple(points), y=tuple(points.values()))
        axes = {"x_label": "parameters", "y_label": "validation accuracy"}
        draw(Plot(title="Accuracy against size", series=(yours,), x_log=True, **axes))


@check(
    points=2,
    why="Side by side, the figures show what each jump costs and buys.",
    hint="Print model.count_params() and history.history['val_accuracy'][-1] for each network.",
)
def test_table(runs: Runs, shown: Shown) -> None:
    """A table shows each one's validation accuracy and parameter count."""
    tuned = (
        "The sizes are compared by their test accuracy. Once the test set has helped to choose "
        "a model, its score for that model is no longer a fair estimate."
    )
    tested = []
    for name in SIZES:
        with part():
            run = sized(runs, name)
            tested += [run.test] if run.test else []
            if not is_tabled(run, shown):
                if run.test and shown.has(run.test.accuracy, run.site, run.test.slack):
                    charge("tuned-on-test", tuned, run.test.site)
                if not run.held_out:
                    blocked("This needs validation data.")
                avoid(run, "train-metric-reported")
                fail(f"The validation accuracy of {name} is not printed.")
        with part():
            run = sized(runs, name)
            counts = run.parameters, run.trainable_parameters
            require(
                any(map(shown.has_count, counts)), f"The parameter count of {name} is not printed."
            )
    if len(tested) == len(SIZES):
        advise("tuned-on-test", tuned, tested[0].site)
