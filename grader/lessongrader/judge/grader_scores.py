"""A run's final weights on rows that the grader chose, whatever the student scored."""

from __future__ import annotations

import math
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from lessongrader.judge.scores import Score
from lessongrader.judge.verdict import Undecided, blocked

if TYPE_CHECKING:
    from lessongrader.judge.run import Run


def _recorded(run: Run) -> Score | None:
    own = [each for each in run.scorings if each.how == "grader"]
    return run.score_of(own[-1].use, own[-1]) if own else None


def on_test_split(run: Run) -> Score | None:
    score = _recorded(run)
    first = run.trained_ids.max() if run.data and run.data.spec.series else -1
    if score and (unseen := ~np.isin(score.ids, run.trained_ids) & (score.ids > first)).any():
        return score.only(unseen)
    return run.test


def fresh(run: Run) -> Score:
    if run.data and not run.data.spec.fresh and (unseen := run.on_test_split):
        return replace(unseen, leeway=2 / math.sqrt(len(unseen.ids)))
    test = run.test if run.test and run.test.consistent else None
    for score in filter(None, (test, _recorded(run), run.test)):
        if found := run.context.fresh_score(score):
            verified = found.verified and score.verified
            return replace(run.towards_target(found), verified=verified)
    if run.is_estimator and not run.scores:  # it is exported when it first predicts
        blocked("This needs predictions for the test rows.")
    raise Undecided("The model, or its scaling, could not be rebuilt to score new rows.")
