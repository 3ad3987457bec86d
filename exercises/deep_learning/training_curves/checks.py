"""Training curves: the example network beside the same one with no remedy against overfitting."""

from lessongrader.checks import (
    Bands,
    Run,
    Runs,
    avoid,
    blocked,
    charts,
    check,
    draw,
    expect,
    figure,
    part,
    remark,
    require,
)

HIDDEN = (64, 32, 16)
LONG = 300


def example(networks: Runs) -> Run:
    return networks.where(lambda run: run.has_dropout or run.stops_early).best(
        "network with Dropout and early stopping",
        lambda run: run.hidden == HIDDEN,
        lambda run: run.has_dropout + run.stops_early + bool(run.plotted),
        lambda run: bool(run.plotted),
    )


def plain(networks: Runs) -> Run:
    def is_meant(run: Run) -> bool:
        if run.stops_early:
            return False
        return not run.has_dropout or (len(networks) > 1 and run.fit.epochs >= LONG)

    return networks.where(is_meant).best(
        "network without Dropout and early stopping",
        lambda run: (run.hidden == HIDDEN) + (not run.has_dropout) + (run.epochs == LONG),
        lambda run: bool(run.plotted),
    )


@check(
    points=1,
    why="The comparison is about two remedies, so everything else must be the lesson's.",
    hint="Dense 64, 32 and 16 with ReLU, Dropout between them, and Dense(1, activation='sigmoid').",
)
def test_example_network(networks: Runs) -> None:
    """The example network is trained."""
    run = example(networks)
    run.require_recipe(*HIDDEN)
    require(run.has_dropout, "The example network has no Dropout layer with a rate above 0.")
    require(run.output and run.output.units == 1, "The task asks for a single output unit.")
    remark(f"{run.shape} with Dropout, trained for {run.epochs} epochs.")


@check(
    points=2,
    why="Overfitting only shows when nothing holds it back and there is time for it.",
    hint="Build a new model with no Dropout, and call fit() with epochs=300 and no callback.",
)
def test_plain_network(networks: Runs) -> None:
    """A fresh copy is trained for 300 epochs, with no Dropout or early stopping."""
    run = plain(networks)
    with part():
        avoid(run, "refit-trained-model")
        require(not run.has_dropout, "The 300-epoch network still has Dropout.")
        # A slip that both networks share has been charged above.
        twins = [other for other in networks if other.has_dropout and other.hidden == run.hidden]
        if not any(
            (twin.loss, twin.optimizer, twin.output, twin.hidden_activations)
            == (run.loss, run.optimizer, run.output, run.hidden_activations)
            for twin in twins
        ):
            run.require_recipe(*HIDDEN)
    with part():
        expect(run.epochs, "the number of epochs").equals(LONG)


@check(points=1, why="Features of very different sizes make gradient descent erratic.")
def test_scaled(networks: Runs) -> None:
    """Both train on features scaled with the training rows alone."""
    for pick in (example, plain):
        with part():
            pick(networks).require_scaled()


@check(points=1, why="Only rows that are not trained on can show overfitting.")
def test_validated(networks: Runs) -> None:
    """Both are validated on rows that they do not train on."""
    for pick in (example, plain):
        with part():
            avoid(pick(networks), "no-validation")


@check(
    points=1,
    why="The last epoch is, by the length of the patience, past the best one.",
    hint="Pass callbacks=[EarlyStopping(patience=10, restore_best_weights=True)] to fit().",
)
def test_stops_early(networks: Runs) -> None:
    """The example network stops early and gets its best weights back."""
    run = example(networks)
    if not run.validation:
        blocked("Early stopping needs validation data.")
    require(run.stops_early, "No early stopping watched a validation metric.")
    avoid(run, "best-weights-not-restored")


@check(
    points=2,
    why="These two figures are the lesson: one network generalises, and the other memorises.",
    hint="Check that each row still has its own label, and leave Adam's learning rate as it is.",
)
def test_losses(networks: Runs, bands: Bands) -> None:
    """The example reaches a low loss on unseen rows, and the 300-epoch network overfits."""
    with part():
        run = example(networks)
        draw(charts.curves(run, "Dropout and early stopping", bands))
        run.require_data("churn")
        if not run.validation:
            blocked("This needs validation data.")
        figure("example: validation loss", run.validation.loss)
        # The validation rows alone are too few to tell a sound network from one that guesses.
        unseen = run.on_test_split or run.validation
        expect(unseen.loss, "the example's loss on unseen rows").at_most(bands["held-out loss"])
    with part():
        run = plain(networks)
        draw(charts.curves(run, "Neither, 300 epochs", bands))
        run.require_data("churn")
        losses = run.curve("val_loss")
        unsound = run.has_dropout or any(made.id == "no-validation" for made in run.mistakes)
        if unsound or not losses or run.epochs < LONG:
            blocked("This needs 300 validated epochs with no Dropout.")
        lowest = figure("300 epochs: lowest validation loss", min(losses))
        last = figure("300 epochs: last validation loss", run.validation.loss)
        rise = last / max(lowest, 1e-9) - 1
        expect(rise, "the validation loss's relative rise").at_least(bands["rise"])


@check(
    points=2,
    why="The gap between two curves is seen at a glance, and in no single number.",
    hint="Call plt.plot(history.history['loss']), and the same for 'val_loss', for each network.",
)
def test_plotted(networks: Runs) -> None:
    """The four curves are plotted."""
    for pick, name in ((example, "example"), (plain, "300-epoch")):
        for curve in ("loss", "val_loss"):
            with part():
                run = pick(networks)
                if not run.curve(curve):
                    blocked("There is no val_loss to plot without validation data.")
                require(curve in run.plotted, f"The {name} network's {curve} is not plotted.")
