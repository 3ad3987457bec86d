"""Mistakes in which rows went where."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from lessongrader.judge import augmentation
from lessongrader.judge.findings import Finding
from lessongrader.judge.scores import NO_ROWS, Ids, share_in
from lessongrader.judge.splits import STRAY_SHARE

if TYPE_CHECKING:
    from lessongrader.judge.run import Run

_LEAK = "The test score then says how well the model remembers, not how it does on new cases."
_MOST_REPEATED = 0.01  # of the rows of unknown data, if equal values are to mean the same row


def test_ids(run: Run) -> Ids:
    """The rows that the student scored as the test; or else the data set's, unless split anew."""
    splits = run.splits
    if run.test and not splits.is_given:
        return run.test.ids
    is_split_anew = not splits.is_given and share_in(run.validation_ids, splits.official_test)
    return NO_ROWS if is_split_anew else splits.official_test


def _validation_sources(run: Run) -> Ids:
    held = (each.validation.rows for each in run.trainings if each.validation)
    return augmentation.sources([rows for rows in held if rows.dataset == run.dataset])


def _validates_on_copies(run: Run, ids: Ids) -> bool:
    """Whether the validation images were augmented from these rows."""
    return bool(run.data and augmentation.fall_on(_validation_sources(run), ids, run.data))


def leaks(run: Run) -> Iterator[Finding]:
    tests, overlap, least = test_ids(run), run.splits.overlap, STRAY_SHARE
    if run.train and not run.dataset:  # rows are then known by their values alone
        repeated = 1 - len(np.unique(run.train.ids)) / len(run.train.ids)
        least = 0.1 if repeated <= _MOST_REPEATED else 1
    if overlap(tests, run.trained_ids) > least:
        proved = np.isin(tests, np.setdiff1d(run.trained_ids, run.splits.ambiguous))
        count = "images made from some" if len(run.sources) else f"{proved.sum():,}"
        message = f"The model was trained on {count} of the {len(tests):,} test rows. {_LEAK}"
        yield Finding("test-in-training", message, run.site)
    elif overlap(tests, run.validation_ids) > least or _validates_on_copies(run, tests):
        yield Finding(
            "test-as-validation",
            "The rows that give the test score also served as validation data. Whatever you or "
            "early stopping chose by watching them is tuned to them, so the score flatters.",
            run.held_out.site if run.held_out else run.site,
        )


def no_validation(run: Run) -> Iterator[Finding]:
    blind = "so nothing shows when the network stops learning and starts to memorise."
    held = run.validation_ids
    if not len(held) and not (run.is_untraced and len(run.scores) > 1):
        what = "fit()" if run.how == "fit" else "The training"
        yield Finding("no-validation", f"{what} had no validation data, {blind}", run.site)
        return
    share = run.splits.overlap(held, run.trained_ids)
    # Against the rows that were found as they are: the others are inferred, and may include these.
    copied = share_in(_validation_sources(run), run.train.ids if run.train else NO_ROWS)
    share = max(share, copied if copied > 0.5 else 0)
    if share > (0.02 if run.dataset else 0.5) and not any(leaks(run)):
        message = f"{share:.0%} of the validation rows were also trained on, {blind}"
        yield Finding("no-validation", message, run.site)
