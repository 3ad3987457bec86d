"""Training curves: the example network beside the same one with no remedy against overfitting."""

from lessongrader.checks import (
    Bands,
    Run,
    Runs,
    Wanted,
    avoid,
    blocked,
    charts,
    check,
    draw,
    expect,
    figure,
    part,
    require,
    standard,
)

HIDDEN = (64, 32, 16)
LONG = 300
EXAMPLE = Wanted(
    "network with Dropout and early stopping",
    data=("churn", None),
    where=lambda run: run.has_dropout or run.stops_early,
    sign=lambda run: run.plotted,
)
PLAIN = Wanted(
    "300-epoch network without Dropout and early stopping",
    data=("churn", None),
    where=lambda run: not run.stops_early and (not run.has_dropout or run.epochs >= LONG),
    sign=lambda run: run.plotted or run.epochs == LONG,
)
BOTH = [EXAMPLE, PLAIN]

test_example_network = standard.recipe(EXAMPLE, *HIDDEN, dropout=True, outputs=1, points=1)


@check(
    points=2,
    each=PLAIN,
    why="Overfitting only shows when nothing holds it back and there is time for it.",
    hint={
        "keras": "Build a new model with no Dropout, and fit() it with epochs=300 and no callback.",
        "pytorch": "Build a new model with no Dropout, and a new optimiser. Run 300 epochs.",
    },
)
def test_plain_network(run: Run, runs: Runs) -> None:
    """A fresh copy is trained for 300 epochs, with no Dropout or early stopping."""
    with part():
        avoid(run, "refit-trained-model")
        require(not run.has_dropout, "The 300-epoch network still has Dropout.")
        # A slip that both networks share is charged by the example's check.
        if not any(run.has_recipe_of(example) for example in runs.find(EXAMPLE)):
            run.require_recipe(*HIDDEN)
    with part():
        expect(run.epochs, "the number of epochs").equals(LONG)


test_scaled = standard.scaled(BOTH, points=1)


@check(points=1, each=BOTH, why="Only rows that are not trained on can show overfitting.")
def test_validated(run: Run) -> None:
    """Both are validated on rows that they do not train on."""
    avoid(run, "no-validation")


test_stops_early = standard.stops_early(EXAMPLE, restores=True, own_rows=False, points=1)


@check(
    points=2,
    each=BOTH,
    why="These two figures are the lesson: one network generalises, and the other memorises.",
    hint="Give early stopping some patience, and leave Adam's learning rate as it is.",
)
def test_losses(run: Run, case: Wanted, bands: Bands) -> None:
    """The example reaches a low loss on new customers, and the 300-epoch network overfits."""
    title = "Dropout and early stopping" if case is EXAMPLE else "Neither, 300 epochs"
    draw(charts.curves(run, title, bands))
    run.require_data("churn")
    validation = run.validation or blocked("This needs validation data.")
    if case is EXAMPLE:
        figure("example: validation loss", validation.loss)
        expect(run.fresh.loss, "the example's loss on new customers").at_most(bands["fresh loss"])
        return
    losses = run.curve("val_loss")
    if run.has_dropout or run.made("no-validation") or not losses or run.epochs < LONG:
        blocked("This needs 300 validated epochs with no Dropout.")
    lowest = figure("300 epochs: lowest validation loss", min(losses))
    rise = figure("300 epochs: last validation loss", validation.loss) / max(lowest, 1e-9) - 1
    expect(rise, "the validation loss's relative rise").at_least(bands["rise"])


test_plotted = standard.plotted(BOTH, metric="loss", points=2)
