"""Mistakes in the steps that a training loop must spell out, as PyTorch's does."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from lessongrader.judge.findings import Finding
from lessongrader.judge.scores import NO_ROWS, Score

if TYPE_CHECKING:
    from lessongrader.judge.run import Run


def kept_gradients(run: Run) -> Iterator[Finding]:
    if (last := run.trainings[-1]).keeps_gradients:
        yield Finding(
            "gradients-not-zeroed",
            "The gradients are not cleared between updates. backward() adds to what is there, so "
            "each step follows the sum of the earlier batches' gradients too.",
            last.site,
        )


def other_parameters(run: Run) -> Iterator[Finding]:
    if (last := run.trainings[-1]).optimizer_holds_other and last.end == run.start:
        yield Finding(
            "optimizer-holds-other-model",
            f"The optimiser holds none of this model's parameters: after {run.updates or 0:,} "
            "steps, its weights are still the random ones that it started with.",
            last.optimizer_site or last.site,
        )


def softmax_before_loss(run: Run) -> Iterator[Finding]:
    if (last := run.trainings[-1]).softmax_before_loss:
        softmaxes = [each.site for each in run.model.layers if each.activation == "softmax"]
        yield Finding(
            "softmax-before-loss",
            "The loss is given the output of a softmax. CrossEntropyLoss takes raw scores (logits) "
            "and applies softmax itself; NLLLoss takes the output of log_softmax.",
            next(filter(None, reversed(softmaxes)), last.site),
        )


def in_training_mode(run: Run, score: Score | None) -> Iterator[Finding]:
    has_statistics = "BatchNormalization" in run.layers
    if score and score.use.in_training_mode and (run.has_dropout or has_statistics):
        effect = (
            "Dropout still drops units at random"
            if run.has_dropout
            else "BatchNorm uses the statistics of each batch"
        )
        yield Finding(
            "scored-in-training-mode",
            f"The model is scored in training mode, so {effect}. These are not the outputs of the "
            "trained network.",
            score.site,
        )


def training_mode(run: Run) -> Iterator[Finding]:
    """For rows that were not trained on, and that evaluation mode never scores too."""
    if not (noisy := [score for score in run.scores if score.use.in_training_mode]):
        return
    sound = [score.ids for score in run.scores if not score.use.in_training_mode]
    covered = np.unique(np.concatenate([NO_ROWS, run.trained_ids, *sound]))
    never_sound = (score for score in noisy if not np.isin(score.ids, covered).all())
    yield from in_training_mode(run, next(never_sound, None))
