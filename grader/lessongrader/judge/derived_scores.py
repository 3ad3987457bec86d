"""Scores that the student's own arithmetic may have made from a model's outputs.

No call shows that it did, so one counts only where its figure is printed.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from lessongrader.judge.scores import Score
from lessongrader.judge.splits import FEWEST_ROWS
from lessongrader.judge.targets import Number

if TYPE_CHECKING:
    from lessongrader.judge.run import Run


def cut_from_all(run: Run) -> Iterator[tuple[Score, Score]]:
    """The unused rows among predictions for training rows too, each with those predictions."""
    for whole in reversed(run.predictions):
        unused = ~np.isin(whole.ids, run.splits.used)
        if whole.is_known and FEWEST_ROWS <= unused.sum() < len(unused):
            yield whole.only(unused), whole


def ensembles(run: Run) -> Iterator[Score]:
    """The test outputs, averaged over the models that were built alike, as for each fold."""
    if not (test := run.test) or not test.is_known:
        return
    tests = (other.test for other in run.context.runs if other.settings == run.settings)
    alike = [each for each in tests if each and each.is_known and each.task == test.task]
    members = [each for each in alike if np.array_equal(each.ids, test.ids)]
    if len(members) < 2:
        return
    if test.task == "classification":
        mean = np.mean([each.probabilities for each in members], axis=0)
        use = test.use.model_copy(update={"output": "probabilities"})
        yield replace(test, use=use, outputs=mean, classes=None)
    elif isinstance(test.target, Number):  # before the target's scaling is undone, or after
        yield replace(test, outputs=np.mean([np.asarray(each.outputs) for each in members], axis=0))
        mean = np.mean([each.predicted for each in members], axis=0)[:, None]
        yield replace(test, outputs=mean, target=Number(horizon=test.target.horizon), loss_name="")
