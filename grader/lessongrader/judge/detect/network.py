"""Mistakes in how a network is built, trained and used."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from lessongrader.evidence.records import Rejected, Scoring
from lessongrader.judge.findings import Finding
from lessongrader.judge.scores import are_probabilities
from lessongrader.judge.splits import FEWEST_ROWS

if TYPE_CHECKING:
    from lessongrader.judge.run import Run

_MANY_EPOCHS = 10


def output_layer(run: Run) -> Iterator[Finding]:
    # Under any loss, a single number cannot stand for three classes or more.
    is_one_number = run.model.outputs == 1 and run.data and len(run.data.spec.classes) > 2
    if not run.output or not (is_one_number or "crossentropy" in run.loss):
        return
    width, applied = run.output.units, run.output.activations
    classes = len(run.data.spec.classes) if run.data else max(2, width)
    from_logits = run.trainings[-1].from_logits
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
    elif run.trainings[-1].softmax_before_loss:
        return  # which has a detector of its own
    elif applied.count(squash) + from_logits > 1:
        setting = ", with from_logits=True," * (run.model.framework == "keras")
        again = f"the loss{setting}" if from_logits else "a further layer"
        confused = f"The last layer applies {squash}, and {again} is set to apply it again."
    elif not applied and not from_logits and not _is_squashed_unseen(run):
        confused = (
            "The last layer gives raw scores (logits), but the loss reads them as probabilities."
        )
    if wrong or confused:
        name = "wrong-output-layer" if wrong else "logits-confused"
        yield Finding(name, wrong or confused or "", run.output.site or run.site)


def _is_squashed_unseen(run: Run) -> bool:
    """An activation in plain code is not seen after a sum or a pooling, but its results are."""
    if run.is_dense:
        return False
    given = [each.outputs for each in (*run.scores, run.validation) if each]
    known = [each for each in given if each is not None]
    return bool(known) and all(map(are_probabilities, known))


def refit(run: Run) -> Iterator[Finding]:
    if run.parent:
        epochs = run.parent.epochs
        yield Finding(
            "refit-trained-model",
            f"This fit() did not start afresh: the model had already been trained for {epochs} "
            f"epoch{'s' * (epochs != 1)}, so its curves and scores show both trainings together.",
            run.site,
        )


def stopping(run: Run) -> Iterator[Finding]:
    losses = np.nan_to_num(run.curve("val_loss"), nan=np.inf, posinf=np.inf)
    if not np.isfinite(losses).any() or run.restores_best:
        return
    best = int(losses.argmin())
    if run.stops_early:
        states = [state for each in run.trainings for state in each.states or [each.end]]
        loads = [each for each in run.stored if each.how == "load" and each.weights in states]
        kept = "early stopping alone keeps the weights of the last one"
        if loads:
            epoch = states.index(loads[-1].weights) + 1
            kept = f"the weights that are loaded are those of epoch {epoch}"
        yield Finding(
            "best-weights-not-restored",
            f"Validation loss was lowest in epoch {best + 1} of {len(losses)}, but {kept}.",
            loads[-1].site if loads else run.site,
        )
    elif len(losses) - 1 - best >= _MANY_EPOCHS and losses[-1] > 1.05 * losses[best]:
        yield Finding(
            "overtrained",
            f"Validation loss was lowest in epoch {best + 1} ({losses[best]:.3f}), but training "
            f"went on to epoch {len(losses)} ({losses[-1]:.3f}). Those epochs only memorised.",
            run.site,
        )


def identical_start(run: Run) -> Iterator[Finding]:
    for layer in [each for each in run.model.layers if each.has_equal_units][:1]:
        yield Finding(
            "identical-start",
            f"After training, all {layer.units} units of a {layer.kind} layer still have the same "
            "weights. Units that start equal get equal gradients, so the layer acts as one unit.",
            layer.site or run.site,
        )


def untrained_use(run: Run) -> Iterator[Finding]:
    """A model that never trained is tested or saved, and this one is not."""
    context = run.context
    is_saved = any(each.how == "save" for each in run.stored)
    for each in (each for each in context.unowned if context.order(each) > run.order):
        if not isinstance(each, Scoring):
            if each.how == "save" and not (is_saved or each.is_foreign):
                message = "The model that is saved here is not the one that was trained."
                yield Finding("untrained-model-used", message, each.site)
        elif not run.test and each.use.rows.dataset == run.dataset and not each.use.is_foreign:
            score = context.score(each.use, each)
            is_test = score.is_known and len(score.ids) >= FEWEST_ROWS
            if is_test and score.accuracy < (1 + 3 * score.accuracy.by_guessing) / 4:
                message = (
                    "The model that is scored here is not the one that was trained. It still has "
                    f"its random starting weights, and gets {score.accuracy:.1%} right."
                )
                yield Finding("untrained-model-used", message, each.site)


def batch_axis(run: Run) -> Iterator[Finding]:
    size = int(np.prod(run.train.shape)) if run.train else 0
    for refusal in run.context.evidence.of(Rejected):
        if run.train and refusal.shape in {
            run.train.shape,
            (size,),
            run.data and run.data.x.shape[1:],
        }:
            yield Finding(
                "missing-batch-axis",
                f"The model was given one example with the shape {refusal.shape}. A model always "
                f"takes a batch, so it needs the shape {(1, *run.train.shape)}.",
                refusal.site,
            )
            return
