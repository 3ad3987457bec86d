"""What checks can demand of a run. Each function is a method of `Run`, under the same name."""

from __future__ import annotations

from typing import TYPE_CHECKING

from lessongrader.judge import augmentation, reporting, shown_errors
from lessongrader.judge.bands import BandOf
from lessongrader.judge.compare import expect
from lessongrader.judge.detect import causes, inputs, leaks
from lessongrader.judge.scores import Score, share_in
from lessongrader.judge.verdict import avoid, blocked, charge, charge_found, fail, figure, undecided

if TYPE_CHECKING:
    from lessongrader.judge.run import Run


def require_traced(run: Run) -> None:
    if run.is_untraced:
        undecided("The training rows could not be traced back to the data set.", run.site)
    if run.data and run.data.is_images and augmentation.is_unexplained(run.trainings):
        undecided("Some training images could not be traced back to the data set.", run.site)


def require_clear_split(run: Run) -> None:
    """For a verdict that nothing leaked."""
    run.require_traced()
    tests, is_given = leaks.test_ids(run), run.splits.is_given
    if augmentation.may_leak(run.context, run.dataset or "", run.sources, tests, is_given):
        undecided("A few of the augmented training images look like test images.", run.site)
    too_many = run.data and run.train and len(run.train.ids) + len(tests) > len(run.data.y)
    if too_many and share_in(tests, run.splits.ambiguous) > 0.5:
        message = "Training and test have more rows than the data set, and equal rows hide why."
        undecided(message, run.site)


def require_traced_test(run: Run) -> None:
    """For a verdict that it was never tested."""
    run.require_traced()
    if run.has_untraced_test:
        undecided("The rows that it was scored on could not be traced to the data set.", run.site)


def require_data(run: Run, name: str) -> None:
    """For marks that only hold on the course's own data."""
    title = run.context.datasets[name].title
    if run.dataset is None and (run.may_be_on(name) or not run.train):
        undecided(f"The training rows could not be traced back to {title}.", run.site)
    if run.dataset != name:
        charge(
            "wrong-dataset",
            f"The model was not trained on {title}. The marks for method stand, but its "
            "results cannot be compared with those of correct solutions.",
            run.site,
        )
    if run.uses_label:
        message = "The label is among the model's inputs, so the model can read off the answer."
        fail(message, run.site)


def require_recipe(run: Run, *hidden: int) -> None:
    """A dense ReLU network with these hidden widths, trained by Adam on cross-entropy."""
    avoid(run, "wrong-output-layer", "logits-confused")
    if not run.is_dense or run.hidden != hidden:
        wanted = "-".join(map(str, hidden))
        odd = (b for b, units in zip(run.blocks, (*hidden, 0), strict=False) if b.units != units)
        message = f"The network is {run.shape}; the task asks for hidden layers of {wanted} units."
        fail(message, next((block.site for block in odd), None) or run.site)
    for block in run.blocks[:-1]:
        if (found := block.first_activation) != "relu":
            message = f"A hidden layer's activation is {found}; the task asks for ReLU."
            fail(message, block.site or run.site)
    if "adam" not in run.optimizer.lower():
        at = run.trainings[-1].optimizer_site or run.site
        fail(f"The optimiser is {run.optimizer}; the task asks for Adam.", at)
    for finding in causes.frozen_layers(run):
        charge_found(finding)
    run.require_classifier()


def require_classifier(run: Run) -> None:
    """An output layer and a cross-entropy loss that fit the classes, and each other."""
    avoid(run, "wrong-output-layer", "logits-confused")
    if run.loss == "custom":
        undecided("The loss is none of the library's own, so its kind cannot be told.", run.site)
    width = run.output.units if run.output else run.model.outputs
    wanted = "binary" if width == 1 else "categorical"
    if f"{wanted}crossentropy" not in run.loss:
        at = run.trainings[-1].optimizer_site or run.site
        fail(f"The loss is {run.loss}; this output layer needs {wanted} cross-entropy.", at)


def require_regressor(run: Run) -> None:
    """An output and a loss that fit a number."""
    avoid(run, "classification-loss", "squashed-output", "too-many-outputs")


def require_scaled(run: Run) -> None:
    """Scaled with the training rows alone, and alike for training and test."""
    avoid(run, "unscaled-input", "test-scaled-differently", "scaler-fit-on-test")


def require_validated(run: Run) -> Score:
    """On training rows that it does not train on, during the training or afterwards."""
    avoid(run, "no-validation", "test-as-validation")
    return run.held_out or blocked("This needs validation data.")


def require_tested(run: Run) -> Score:
    if not run.test:
        run.require_traced_test()
        avoid(run, "untrained-model-used", "test-not-evaluated", "train-metric-reported")
    if not run.test and run.is_estimator:
        charge("test-not-evaluated", f"The {run.shape} never predicts the test rows.", run.site)
    return run.test or blocked("This needs a score on the test rows.")


def require_reported(run: Run, metric: str = "accuracy") -> Score:
    """The test set is scored, and the metric is shown, by the student or by `evaluate`."""
    test = run.require_tested()
    if metric in shown_errors.METRICS:
        shown_errors.require_shown(run, metric)
    else:
        reporting.require_shown([run], "test", metric, by_library=True)
    return test


def require_accuracy(run: Run, band: BandOf) -> None:
    """On the student's test, or the grader's: a missing one is charged by another check."""
    avoid(run, "test-in-training")
    if not (run.test or run.on_test_split):
        run.require_traced_test()
    test = run.test or run.on_test_split or blocked("This needs a score on the test set.")
    expect(figure("test accuracy", test.accuracy), "test accuracy").at_least(band)


def avoid_other_scaling(run: Run, score: Score) -> None:
    for finding in inputs.prepared_otherwise(run, score):
        charge_found(finding)
