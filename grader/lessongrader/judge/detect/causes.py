"""Choices that are mistakes only where the result falls short."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from lessongrader.judge.findings import Finding

if TYPE_CHECKING:
    from lessongrader.judge.run import Run

# Rates that train ordinary networks. Adam and its relatives size their steps by the rate alone.
_ADAPTIVE_RATES, _PLAIN_RATES = (1.1e-4, 9e-3), (2e-3, 0.9)
_ADAPTIVE = ("adam", "rmsprop", "lion", "lamb")
_HIGHEST_DROPOUT = 0.6
_FEWEST_UPDATES = 500
_TEST_ALONE = 0.15  # of accuracy, by which the test may fall below the validation by chance


def of_shortfall(run: Run) -> Iterator[Finding]:
    held, test = run.validation, run.test
    is_classifier = run.data and run.data.spec.classes
    is_scored = is_classifier and held and test and held.is_known and test.is_known
    if is_scored and held and test and held.accuracy - test.accuracy > _TEST_ALONE:
        return  # the training is not at fault
    if not run.is_estimator:
        for detect in (frozen_layers, _learning_rate, _dropout, _updates):
            yield from detect(run)


def frozen_layers(run: Run) -> Iterator[Finding]:
    """Frozen from first to last, in a file that loads no weights for them."""
    phases = zip(*(each.architecture.layers for each in run.trainings), strict=False)
    frozen = [states[0] for states in phases if all(layer.is_frozen for layer in states)]
    if frozen and not run.parent and not run.context.has_loaded_weights(before=run.order):
        yield Finding(
            "frozen-layers",
            f"{len(frozen)} of the layers {'are' if len(frozen) > 1 else 'is'} frozen with random "
            f"starting weights: only {run.trainable_parameters:,} of {run.parameters:,} parameters "
            "were trained.",
            frozen[0].site or run.site,
        )


def _learning_rate(run: Run) -> Iterator[Finding]:
    name, rate, site = run.optimizer, run.learning_rate, run.trainings[-1].optimizer_site
    is_adaptive = any(part in name.lower() for part in _ADAPTIVE)
    if rate is None or not (is_adaptive or name == "SGD"):
        return
    low, high = _ADAPTIVE_RATES if is_adaptive else _PLAIN_RATES
    losses = run.curve("loss")
    trend = f" The loss went from {losses[0]:.3g} to {losses[-1]:.3g}." if len(losses) > 1 else ""
    said = f"{name}'s learning rate is {rate:.3g}."
    if rate > high:
        message = f"{said} Steps that large overshoot, so the loss does not settle.{trend}"
        yield Finding("learning-rate-too-high", message, site or run.site)
    elif rate < low:
        message = f"{said} Steps that small hardly move the weights in this many epochs.{trend}"
        yield Finding("learning-rate-too-low", message, site or run.site)


def _dropout(run: Run) -> Iterator[Finding]:
    layers = [layer for layer in run.model.layers if "Dropout" in layer.kind]
    highest = max(layers, key=lambda layer: layer.rate or 0, default=None)
    if highest and (highest.rate or 0) > _HIGHEST_DROPOUT:
        yield Finding(
            "dropout-too-high",
            f"A Dropout layer drops {highest.rate:.0%} of its inputs in every step, which leaves "
            "too little to learn from.",
            highest.site or run.site,
        )


def _updates(run: Run) -> Iterator[Finding]:
    """Few of them, and the validation loss, if there is one, was still at its lowest."""
    updates, losses = run.updates, run.curve("val_loss") or run.curve("loss")
    if updates is None or updates >= _FEWEST_UPDATES or (losses and losses[-1] > min(losses)):
        return
    each = f" of {round(updates / run.epochs):,} each" if run.epochs > 1 else ""
    yield Finding(
        "too-few-updates",
        f"The weights were updated only {updates:,} time{'s' * (updates != 1)}: "
        f"{run.epochs} epoch{'s' * (run.epochs != 1)}{each}, over {len(run.trained_ids):,} rows. "
        "The network was still learning when the training ended.",
        run.site,
    )
