"""Mistakes in which rows went where."""

from collections.abc import Iterator

import numpy as np

from lessongrader.judge.context import STRAY_SHARE, Learner
from lessongrader.judge.findings import Finding
from lessongrader.judge.scores import Ids, share_in

_LEAK = "The test score then says how well the model remembers, not how it does on new cases."


def test_ids(learner: Learner) -> Ids:
    data = learner.data
    if data and data.test_start is not None:
        return np.arange(data.test_start, len(data.y), dtype=np.int32)
    return learner.test.ids if learner.test else np.zeros(0, np.int32)


def leaks(learner: Learner) -> Iterator[Finding]:
    tests = test_ids(learner)
    if (share := share_in(tests, learner.trained_ids)) > STRAY_SHARE:
        count = f"{round(share * len(tests)):,} of the {len(tests):,}"
        message = f"The model was trained on {count} test rows. {_LEAK}"
        yield Finding("test-in-training", message, learner.site)
    elif share_in(tests, learner.validation_ids) > STRAY_SHARE:
        yield Finding(
            "test-as-validation",
            "The rows that give the test score also served as validation data. Whatever you or "
            "early stopping chose by watching them is tuned to them, so the score flatters.",
            learner.site,
        )


def no_validation(learner: Learner) -> Iterator[Finding]:
    blind = "so nothing shows when the network stops learning and starts to memorise."
    held = learner.validation_ids
    if not len(held):
        yield Finding("no-validation", f"fit() had no validation data, {blind}", learner.site)
    elif (share := share_in(held, learner.trained_ids)) > 0.02 and not any(leaks(learner)):
        message = f"{share:.0%} of the validation rows were also trained on, {blind}"
        yield Finding("no-validation", message, learner.site)
