"""Checks that most exercises need. Each takes what is wanted, and gives a check to assign:

    test_scaled = standard.scaled(NETWORK, points=1)

With several things wanted, each earns an equal share of the points.
"""

from collections.abc import Callable, Sequence
from typing import Any

from lessongrader.judge import curves, quantities, reporting
from lessongrader.judge import standard_charts as charts
from lessongrader.judge.bands import Bands
from lessongrader.judge.compare import expect
from lessongrader.judge.declare import check
from lessongrader.judge.run import Run
from lessongrader.judge.runs import Runs
from lessongrader.judge.selection import Wanted
from lessongrader.judge.verdict import (
    absent,
    avoid,
    blocked,
    charge_found,
    draw,
    fail,
    figure,
    part,
    remark,
    require,
)

Check = Callable[..., None]
WITH_BANDS = ("trained", "accuracy", "classifier", "error")  # these need `calibrate`
Several = Wanted | Sequence[Wanted]


def _made(test: Check, wanted: Several, points: float, words: dict[str, Any]) -> Check:
    """`words` may hold `why`, `hint` and `after`."""
    return check(points=points, each=wanted, hidden=False, **words)(test)


def trained(wanted: Wanted, *, points: float, **words: Any) -> Check:
    """It exists, and on the course's data. Draws its curves."""

    def test(run: Run, bands: Bands) -> None:
        draw(charts.curves(run, "Loss", bands))
        if run.curve("accuracy"):
            draw(charts.curves(run, "Accuracy", bands, "accuracy"))
        for name, label in (("accuracy", "training"), ("val_accuracy", "validation")):
            for last in run.curve(name)[-1:]:
                figure(f"{label} accuracy", last)
        run.require_traced()
        remark(f"{len(run.trained_ids):,} rows, for {run.epochs} epochs.")

    test.__doc__ = f"There is a {wanted.what}."
    return _made(test, wanted, points, words)


def recipe(
    wanted: Wanted,
    *hidden: int,
    points: float,
    dropout: bool = False,
    outputs: int = 0,
    **words: Any,
) -> Check:
    """A dense ReLU network of these hidden widths, trained by Adam on cross-entropy."""

    def test(run: Run) -> None:
        run.require_recipe(*hidden)
        require(run.has_dropout or not dropout, "The network has no Dropout with a rate above 0.")
        if outputs and run.output and run.output.units != outputs:
            fail(f"The task asks for {outputs} output unit{'s' * (outputs > 1)}.", run.output.site)
        remark(f"{run.shape}, {run.parameters:,} parameters.")

    widths, extra = "-".join(map(str, hidden)), " and Dropout" * dropout
    test.__doc__ = f"The network has hidden layers of {widths} units, with ReLU{extra}."
    hint = {
        framework: f"Use {kind} layers of {widths} units with ReLU{extra}, then the output layer, "
        "and Adam."
        for framework, kind in (("keras", "Dense"), ("pytorch", "nn.Linear"))
    }
    return _made(test, wanted, points, {"hint": hint} | words)


def scaled(wanted: Several, *, points: float, on_test: bool = True, **words: Any) -> Check:
    """Without `on_test`, test rows that are prepared otherwise are left to another check."""

    def test(group: list[Run]) -> None:
        """The inputs are scaled, by a rule that is learnt from the training rows alone."""
        avoid(group, "unscaled-input", *["test-scaled-differently"] * on_test, "scaler-fit-on-test")

    why = "Weights start small, and suit inputs of about size 1."
    return _made(test, wanted, points, {"why": why} | words)


def validated(wanted: Several, *, points: float, **words: Any) -> Check:
    def test(run: Run) -> None:
        """Some training rows are held out for validation."""
        remark(f"{len(run.require_validated().ids):,} rows.")

    why = "Validation guides training, so that the test need not."
    return _made(test, wanted, points, {"why": why} | words)


def stops_early(
    wanted: Several, *, points: float, restores: bool = False, own_rows: bool = True, **words: Any
) -> Check:
    """With `own_rows`, the validation rows must be neither training nor test rows."""

    def test(group: list[Run]) -> None:
        if own_rows:
            avoid(group, "no-validation", "test-as-validation")
        elif not all(run.validation for run in group):
            blocked("Early stopping needs validation data.")
        for run in group:
            require(run.stops_early, "No early stopping watched a validation metric.", run.site)
        avoid(group, *["best-weights-not-restored"] * restores)

    test.__doc__ = "Training stops early" + ", and the best weights come back" * restores + "."
    defaults = {
        "why": "Training loss falls to the end; only validation shows when to stop.",
        "hint": {
            "keras": "Pass validation_split=0.2 and callbacks=[keras.callbacks.EarlyStopping("
            "patience=10, restore_best_weights=True)] to fit().",
            "pytorch": "Score held-out rows after each epoch, keep a deep copy of the best "
            "state_dict(), and break after 10 epochs without a gain.",
        },
    }
    return _made(test, wanted, points, defaults | words)


def plotted(wanted: Several, *, points: float, metric: str = "", **words: Any) -> Check:
    """A training curve with its validation curve. Those of a given `metric` each earn a share."""

    def any_pair(run: Run) -> None:
        drawn = run.plotted or absent("No curve of this training is plotted.")
        paired = [name for name in drawn if f"val_{name}" in drawn]
        require(paired or not run.validation, f"{drawn[0]} is plotted without its counterpart.")
        for name in paired:
            curves.require_true_legend(run, name)
        remark(f"Plotted: {', '.join(drawn)}.")

    def each_curve(run: Run, case: Wanted) -> None:
        for name in (metric, f"val_{metric}"):
            with part():
                if not run.curve(name):
                    blocked(f"There is no {name} to plot.")
                if name not in run.plotted:
                    absent(f"The {name} of the {case.what} is not plotted.")
                if name == metric:
                    curves.require_true_legend(run, metric)

    test: Check = each_curve if metric else any_pair
    test.__doc__ = "The training and validation curves are plotted."
    defaults = {
        "why": "The gap between the two curves shows overfitting at a glance.",
        "hint": {
            "keras": "Call plt.plot(history.history['loss']), and the same for 'val_loss'.",
            "pytorch": "Append each epoch's training and validation loss to a list, and plot both.",
        },
    }
    return _made(test, wanted, points, defaults | words)


def tested(wanted: Wanted, *, points: float, **words: Any) -> Check:
    """The test set is scored and its accuracy shown. From two points on, each earns half."""

    def test(run: Run) -> None:
        """The test set is scored, and its accuracy is shown."""
        count = len(run.require_tested().ids)
        if points >= 2 and not run.made("train-metric-reported"):
            with part():
                remark(f"{count:,} test rows were scored.")
        with part():
            run.require_reported()

    defaults = {
        "why": "Only rows that played no part in training say how the model will do in use.",
        "hint": {
            "keras": "Call model.evaluate() on the test rows, and print the accuracy.",
            "pytorch": "Print the share of test rows for which model(x).argmax(1) is the label.",
        },
    }
    return _made(test, wanted, points, defaults | words)


def require_shown(
    runs: Runs, wanted: Wanted, metric: str, split: str = "test", among: Sequence[Wanted] = ()
) -> None:
    """Fails unless its `metric` is shown, and under no name of the others that it is `among`."""
    rivals = {each.what: (each.called, found) for each in among if (found := runs.find(each))}
    rivals = {name: rival for name, rival in rivals.items() if rival[0]}
    reporting.require_shown(runs.pick_all(wanted), split, metric, wanted.what, rivals)


def reported(wanted: Sequence[Wanted], metric: str, *, points: float, **words: Any) -> Check:
    """Each one's test "accuracy" or "F1" is shown; of several runs, the mean, median or all."""

    def test(runs: Runs, case: Wanted) -> None:
        run = runs.pick(case)
        # Another threshold is a matter for the check that compares the models.
        if not (
            run.threshold
            and len(quantities.cuts(run)) == 1
            and run.context.shown.has_shares(run.site)
        ):
            require_shown(runs, case, metric, among=wanted)

    test.__doc__ = f"The test {metric} of each is shown."
    defaults = {
        "why": "A comparison that is not shown convinces nobody.",
        "hint": f"Print the test {metric} of each beside its name; of several runs, the mean.",
    }
    return _made(test, wanted, points, defaults | words)


def accuracy(wanted: Wanted, *, points: float, chart: str = "", **words: Any) -> Check:
    """Against the band "test accuracy". `chart` is the title of a confusion matrix."""

    def test(run: Run, bands: Bands) -> None:
        """Test accuracy is that of a correct solution."""
        if chart and (score := run.test or run.on_test_split) and score.is_known:
            draw(charts.confusion(score, chart))
        run.require_accuracy(bands["test accuracy"])

    defaults = {
        "why": "A sound workflow reaches this accuracy on any seed.",
        "hint": "Train on all the rows, for five epochs or more.",
    }
    return _made(test, wanted, points, defaults | words)


def classifier(
    wanted: Wanted, *, points: float, band: str = "test accuracy", **words: Any
) -> Check:
    """Any sound one, scored by the grader. "{dataset}" in `band` stands for its data set."""

    def test(run: Run, bands: Bands) -> None:
        """A sound classifier is trained."""
        with part():
            avoid(
                run, "unscaled-input", "wrong-output-layer", "logits-confused", "test-in-training"
            )
        with part():
            run.require_traced()
            score = run.on_test_split or blocked("The model could not be scored.")
            sample = f", on a sample of {len(score.ids):,}" * bool(charts.sample_note(score))
            accuracy = figure(f"test accuracy{sample}", score.accuracy)
            expect(accuracy, f"test accuracy{sample.lstrip(',')}").at_least(
                bands[band.format(dataset=run.dataset)]
            )

    return _made(test, wanted, points, words)


def regressor(wanted: Several, *, points: float, **words: Any) -> Check:
    def test(run: Run) -> None:
        """The output and the loss fit a number."""
        run.require_regressor()
        remark(f"{run.shape}.")

    defaults = {
        "why": "A number needs an output that can reach it, and a loss that measures distance.",
        "hint": 'End in Dense(1) with no activation, and use the loss "mse".',
    }
    return _made(test, wanted, points, defaults | words)


def errors_reported(wanted: Several, *metrics: str, points: float, **words: Any) -> Check:
    """Each of "MAE", "RMSE", "MSE" and "R²" that is named earns an equal share."""

    def test(run: Run) -> None:
        for metric in metrics:
            with part():
                run.require_reported(metric)

    test.__doc__ = f"The test {' and '.join(metrics)} {'are' if metrics[1:] else 'is'} shown."
    defaults = {
        "why": "An error says something only on unseen rows, and in the target's own units.",
        "hint": "Predict the test rows, undo any scaling of the target, and print each error.",
    }
    return _made(test, wanted, points, defaults | words)


def error(wanted: Wanted, metric: str = "MAE", *, points: float, **words: Any) -> Check:
    """Against the band "test MAE", or that of another metric. Draws the predictions."""

    def test(run: Run, bands: Bands) -> None:
        name = f"test {metric}"
        avoid(run, "test-in-training", "shuffled-series", "labels-misaligned")
        run.require_data(str(wanted.datasets[0])) if wanted.datasets else run.require_traced()
        score = run.test or run.on_test_split or blocked("This needs a score on the test set.")
        expected = expect(figure(name, score.errors()[metric]), name)
        draw(charts.predictions(score, "Predictions on the test rows"))
        (expected.at_least if metric == "R²" else expected.at_most)(bands[name])

    test.__doc__ = f"The test {metric} is that of a correct solution."
    return _made(test, wanted, points, words)


def searched(
    wanted: Several, *, points: float, candidates: int = 2, folds: int = 1, **words: Any
) -> Check:
    def test(run: Run) -> None:
        run.require_searched(candidates, folds)

    on = f"by cross-validation with {folds} folds or more" if folds > 1 else "on held-out rows"
    test.__doc__ = f"At least {candidates} settings are compared {on}."
    defaults = {
        "why": "Which setting suits the data shows only on rows that the model did not train on.",
        "hint": "Use GridSearchCV, or call cross_val_score for each setting.",
    }
    return _made(test, wanted, points, defaults | words)


def saved(wanted: Wanted, *, points: float, suffix: str = ".keras", **words: Any) -> Check:
    def test(run: Run) -> None:
        if not run.saved_as(suffix):
            for finding in (f for f in run.mistakes if f.id == "untrained-model-used"):
                charge_found(finding)
            absent(f"These weights were never saved to a {suffix} file.")

    test.__doc__ = f"The trained model is saved as a {suffix} file."
    defaults = {
        "why": "A model that is not saved has to be trained again before anyone can use it.",
        "hint": {
            "keras": f"After training, call model.save('model{suffix}').",
            "pytorch": f"After training, call torch.save(model.state_dict(), 'model{suffix}').",
        },
    }
    return _made(test, wanted, points, defaults | words)
