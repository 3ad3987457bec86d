"""Whether validation ends a training and picks its weights, by a callback or by own code."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from lessongrader.judge.run import Run

_LONGEST_PATIENCE = 100  # epochs past the best one; a training that goes on longer is not watched
_MIN_DELTA = 0.01  # a gain that the student's own early stopping may ignore


def is_used(run: Run) -> bool:
    last = run.trainings[-1]
    if stopping := last.early_stopping:
        return stopping.monitor.startswith("val_") and stopping.monitor in run.history
    if last.finished and len(last.history.get("loss", ())) < (last.epochs or 0):
        return True
    losses = np.nan_to_num(run.curve("val_loss"), nan=np.inf)
    is_watched = not len(losses) or len(losses) - losses.argmin() <= _LONGEST_PATIENCE
    return last.may_stop and run.validation is not None and bool(is_watched)


def restores_best(run: Run) -> bool:
    last, order = run.trainings[-1], run.context.order
    if last.early_stopping and last.early_stopping.restores:
        return True
    later = [each.weights for each in run.stored if each.how == "load"]
    later += [each.use.weights for each in run.scorings if order(each) > order(last)]
    # Weights that were put back may be the best by any metric. The last ones may be so by luck.
    watched = last.early_stopping.monitor if last.early_stopping else "val_loss"
    for name in (name for name in run.history if name.startswith("val_")):
        kept = {last.end, *later} - (set() if name == watched else {run.epoch_log[-1].weights})
        if kept.intersection(_best_states(run, name)):
            return True
    # Evidence that has no weights for each epoch still shows them in the loss that they give.
    losses, validation = run.curve("val_loss"), run.validation
    if last.states or last.how != "fit" or not (losses and validation and validation.is_known):
        return False
    return abs(validation.loss - min(losses)) < 1e-4


def _best_states(run: Run, name: str) -> Iterator[str]:
    saved = {each.weights for each in run.stored if each.how == "save"}
    sign = 1 if any(word in name for word in ("loss", "err", "mae", "mse")) else -1
    log = [(s, sign * m[name]) for s, m in run.epoch_log if not math.isnan(m.get(name, math.nan))]
    best, record = min((value for _, value in log), default=0), math.inf
    last_saved = max((at for at, (state, _) in enumerate(log) if state in saved), default=0)
    for at, (state, value) in enumerate(log):
        # With a least gain of the student's own, the best that they kept may be an earlier one.
        is_near = value - best < _MIN_DELTA and at < len(log) - 1
        kept_last = is_near and at >= last_saved
        if value < record and (value == best or kept_last):
            yield state
        record = min(record, value)
