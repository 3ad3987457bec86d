"""Mistakes in how a network ends, is trained and is reported."""

import re
from collections.abc import Iterator

import numpy as np

from lessongrader.evidence.records import Rejected
from lessongrader.judge.findings import Finding
from lessongrader.judge.training import Training

_MANY_EPOCHS = 10
_NAMES_THE_TEST = re.compile(r"test|prueba|тест|测试|測試|テスト|테스트", re.IGNORECASE)


def output_layer(run: Training) -> Iterator[Finding]:
    if not run.output or "crossentropy" not in run.loss:
        return
    width, applied = run.output.units, run.output.activations
    classes = len(run.data.spec.classes) if run.data else max(2, width)
    squash = "sigmoid" if width == 1 else "softmax"
    wrong = confused = None
    if width != classes and (width, classes) != (1, 2):
        wrong = (
            f"The last layer has {width} unit{'s' * (width != 1)}, but there are {classes} classes."
        )
    elif applied and applied[0] not in (squash, "log_softmax", "custom"):
        wrong = (
            f"The last layer applies {applied[0]} to its {width} output{'s' * (width != 1)}, "
            + (
                "which does not make a probability of it."
                if width == 1
                else "so the classes do not compete and their scores do not add up to 1."
            )
        )
    elif applied.count(squash) + run.fit.from_logits > 1:
        again = "the loss, with from_logits=True," if run.fit.from_logits else "a further layer"
        confused = f"The last layer applies {squash}, and {again} is set to apply it again."
    elif not applied and not run.fit.from_logits:
        confused = (
            "The last layer gives raw scores (logits), but the loss reads them as probabilities."
        )
    if wrong or confused:
        name = "wrong-output-layer" if wrong else "logits-confused"
        yield Finding(name, wrong or confused or "", run.site)


def training(run: Training) -> Iterator[Finding]:
    if run.parent:
        epochs = run.parent.epochs
        yield Finding(
            "refit-trained-model",
            f"This fit() did not start afresh: the model had already been trained for {epochs} "
            f"epoch{'s' * (epochs != 1)}, so its curves and scores show both trainings together.",
            run.site,
        )
    losses = np.nan_to_num(run.curve("val_loss"), nan=np.inf)
    if not len(losses) or run.restores_best:
        return
    best = int(losses.argmin())
    if run.stops_early:
        yield Finding(
            "best-weights-not-restored",
            "Nothing goes back to the best epoch: early stopping alone keeps the weights of the "
            f"last one. Here validation loss was lowest in epoch {best + 1} of {len(losses)}.",
            run.site,
        )
    elif len(losses) - 1 - best >= _MANY_EPOCHS and losses[-1] > 1.05 * losses[best]:
        yield Finding(
            "overtrained",
            f"Validation loss was lowest in epoch {best + 1} ({losses[best]:.3f}), but training "
            f"went on to epoch {len(losses)} ({losses[-1]:.3f}). Those epochs only memorised.",
            run.site,
        )


def reporting(run: Training) -> Iterator[Finding]:
    shown, test = run.context.shown, run.test
    if test and (not test.is_known or shown.has(test.accuracy, run.site, test.slack)):
        return
    scored = [score.accuracy for score in run.training_scores]
    curve = run.curve("accuracy")
    held = [*run.curve("val_accuracy")[-1:], max(run.curve("val_accuracy"), default=0)]
    lines = [
        line
        for value in [*scored, *curve[-1:], *([max(curve)] if curve else [])]
        for line in shown.lines_with(value, run.site)
        if not any(share.shows(other) for share in line.shares for other in held)
    ]
    if test and shown.lines_with(test.accuracy, run.site, slack=test.slack, progress=True):
        lines = [line for line in lines if _NAMES_THE_TEST.search(line.text)]
    if lines or (scored and not test):
        yield Finding(
            "train-metric-reported",
            "The accuracy that is shown was measured on training rows. The model has seen those, "
            "so the figure overstates how it will do on new ones.",
            run.training_scores[-1].site if scored else run.site,
        )
    elif not test:
        yield Finding(
            "test-not-evaluated",
            "Once trained, this model never scores a test set, so there is no estimate of how it "
            "does on rows that played no part in making it.",
            run.site,
        )


def batch_axis(run: Training) -> Iterator[Finding]:
    size = int(np.prod(run.train.shape)) if run.train else 0
    for refusal in run.context.evidence.of(Rejected):
        if run.train and refusal.shape in {
            run.train.shape,
            (size,),
            run.data and run.data.x.shape[1:],
        }:
            yield Finding(
                "missing-batch-axis",
                f"The model was given one example with the shape {refusal.shape}. Keras always "
                f"takes a batch, so it needs the shape {(1, *run.train.shape)}.",
                refusal.site,
            )
            return
