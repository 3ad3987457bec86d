"""Which rows a run used, where its own code augmented them and only a sample was matched.

A match may be wrong, and a wrong one falls on any row of the data set. So no single match counts.
A set of rows was used only if it holds far more matches than errors could put there.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from lessongrader.course.datasets import DataSet
from lessongrader.evidence.records import STRAY_INPUTS, Rows, Scoring, Training
from lessongrader.judge.context import Context
from lessongrader.judge.scores import NO_ROWS, Ids

# The share of the matches that may be wrong: for a suspicion, and for a proof.
DOUBT, PROOF = 0.04, 0.15
_FEWEST_MATCHES = 40
_MOST_BY_CHANCE = 1  # matches on a data set's own test rows, which the search confirms
_LEAST_SHARE = 0.05  # of the data set; a smaller set gets too few matches to be judged alone


def sources(given: Sequence[Rows | None]) -> Ids:
    each = (rows.sources.ids for rows in given if rows and rows.sources)
    return np.unique(np.concatenate([NO_ROWS, *each]))


def fall_on(matches: Ids, ids: Ids, data: DataSet, wrong: float = PROOF) -> bool:
    """Whether more of the matches are among `ids` than errors explain, by three deviations."""
    by_error = wrong * len(matches) * len(np.unique(ids[ids >= 0])) / len(data.y)
    return bool(np.isin(matches, ids).sum() > by_error + 3 * np.sqrt(by_error) + 2)


def trained_rows(context: Context, dataset: str, matches: Ids, wrong: float = PROOF) -> Ids:
    """All rows, less each set that the file scores and on which the matches do not fall."""
    if not len(matches):
        return NO_ROWS
    data = context.datasets[dataset]
    is_trained = np.ones(len(data.y), bool)
    for ids in _scored_sets(context, dataset):
        if not fall_on(matches, ids, data, wrong):
            is_trained[ids[ids >= 0]] = False
    return np.flatnonzero(is_trained).astype(np.int32)


def may_leak(context: Context, dataset: str, matches: Ids, tests: Ids, is_given: bool) -> bool:
    """Whether the matches cast doubt on test rows that they do not prove to be trained on."""
    tests = np.setdiff1d(tests, trained_rows(context, dataset, matches))
    if is_given:
        return bool(np.isin(matches, tests).sum() > _MOST_BY_CHANCE)
    return bool(np.isin(tests, trained_rows(context, dataset, matches, DOUBT)).any())


def _scored_sets(context: Context, dataset: str) -> Iterator[Ids]:
    data = context.datasets[dataset]
    if data.test_start:
        yield np.arange(data.test_start, len(data.y), dtype=np.int32)
    batches: dict[object, list[Ids]] = defaultdict(list)
    for record in context.evidence.records:
        if not isinstance(record, Scoring | Training) or record.how == "grader":
            continue
        use = record.use if isinstance(record, Scoring) else record.validation
        if use and use.rows.dataset == dataset:
            if len(use.rows.ids) >= _LEAST_SHARE * len(data.y):
                yield use.rows.ids
            else:
                batches[record.site, record.model].append(use.rows.ids)
    for each in batches.values():
        # One line may go through the training rows and the held-out rows alike.
        whole = np.unique(np.concatenate(each))
        yield from [whole] if len(whole) <= len(data.y) / 2 else each


def is_unexplained(trainings: Sequence[Training]) -> bool:
    """Whether a line trained on many inputs that are neither rows nor known to be made of rows."""
    lines: dict[object, list[Rows]] = defaultdict(list)
    for each in trainings:
        lines[each.site] += [each.train] if each.train else []
    return any(
        any(map(_has_many_unmatched, given)) and len(sources(given)) < _FEWEST_MATCHES
        for given in lines.values()
    )


def _has_many_unmatched(rows: Rows) -> bool:
    return bool((rows.ids < 0).sum() > max(STRAY_INPUTS * len(rows.ids), _FEWEST_MATCHES))
