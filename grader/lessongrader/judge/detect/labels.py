"""Mistakes in the labels that a model is given."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from lessongrader.course.datasets import DataSet
from lessongrader.evidence.records import Decisions, Rows, Site
from lessongrader.judge.findings import Finding
from lessongrader.judge.scores import Score, same_rows
from lessongrader.judge.splits import FEWEST_ROWS

if TYPE_CHECKING:
    from lessongrader.judge.run import Run


def _table(rows: Rows | None, data: DataSet | None) -> NDArray[Any] | None:
    """How often each given class number (down) stands for each true class (across)."""
    if not (rows and data and data.spec.classes) or rows.targets is None:
        return None
    known = (rows.ids >= 0) & np.isin(rows.targets, np.arange(256))
    if rows.ambiguous is not None:
        known &= ~np.isin(rows.ids, rows.ambiguous)
    if known.sum() < max(FEWEST_ROWS, len(rows.ids) / 2):
        return None
    given, count = rows.targets[known].astype(int), len(data.spec.classes)
    table = np.zeros((max(count, given.max() + 1), count), int)
    np.add.at(table, (given, data.y[rows.ids[known]]), 1)
    return table


def numbering(rows: Rows | None, data: DataSet | None, least: float = 0.98) -> NDArray[Any] | None:
    """The true class of each given number, if the numbers are the classes in another order."""
    if (table := _table(rows, data)) is None or table.max(axis=1).sum() < least * table.sum():
        return None
    classes: NDArray[Any] = table.argmax(axis=1)
    return classes if np.array_equal(np.sort(classes), np.arange(table.shape[1])) else None


def numbering_of_sources(given: Sequence[Rows], data: DataSet | None) -> NDArray[Any] | None:
    """`numbering`, where rows were augmented. A wrong match may be of another class."""
    return numbering(_of_sources(given), data, least=0.8)


def _of_sources(given: Sequence[Rows]) -> Rows | None:
    """The first sample of sources, as if those rows had been given."""
    return next(
        (rows.model_copy(update=dict(rows.sources)) for rows in given if rows.sources), None
    )


def _unrelated(rows: Rows | None, data: DataSet | None) -> float | None:
    """The share of wrong labels, if the labels say next to nothing about the rows' classes.

    Labels that merge or rename classes, or hold some noise on purpose, are not unrelated.
    """
    if (table := _table(rows, data)) is None:
        return None
    total = table.sum()
    # How well the best guess of the given label does with the true class at hand, and without.
    informed, blind = table.max(axis=0).sum() / total, table.sum(axis=1).max() / total
    is_unrelated = blind < 0.95 and informed - blind < (1 - blind) / 2
    return (
        1 - np.trace(table) / total if is_unrelated and (table.sum(axis=0) > 0).sum() > 1 else None
    )


def of_scoring(
    run: Run, score: Score, role: str, enough: Callable[[list[Any]], bool] = all
) -> Iterator[Finding]:
    """The labels given with these rows, or to a metric: `enough` of those calls must be wrong."""
    alike = (s for s in run.scores if s.weights == score.weights and same_rows(s.ids, score.ids))
    given: list[tuple[Rows, Site]] = [(each.rows, each.site) for each in (score, *alike)]
    is_labelled = score.is_known and score.task == "classification"
    for each in run.context.evidence.of(Decisions) if is_labelled else ():
        if np.array_equal(each.predicted, score.predicted) and len(set(each.predicted)) > 1:
            given.append((score.rows.model_copy(update={"targets": each.truth}), each.site))
    labelled = [(rows, site) for rows, site in given if _table(rows, score.data) is not None]
    shares = [_unrelated(rows, score.data) for rows, _ in labelled]
    if shares and enough(shares):
        share, (_, site) = next(each for each in zip(shares, labelled, strict=True) if each[0])
        message = f"{share:.0%} of the {role} rows are compared with another row's label."
        yield Finding("labels-misaligned", f"{message} The score says nothing.", site)


def misaligned(run: Run) -> Iterator[Finding]:
    if share := _unrelated(run.train and (_of_sources([run.train]) or run.train), run.data):
        message = f"{share:.0%} of the training rows have another row's label, as if by chance."
        yield Finding("labels-misaligned", f"{message} There is nothing to learn.", run.site)
    for role, score in (("validation", run.validation), ("test", run.test)):
        yield from of_scoring(run, score, role) if score else ()


def class_missing(run: Run) -> Iterator[Finding]:
    ids, data = run.trained_ids, run.data
    if not (data and run.task == "classification") or ids.min() < 0:
        return
    scored = [s.ids[s.ids >= 0] for s in (run.validation, run.test) if s and s.data is data]
    missing = np.setdiff1d(data.y[np.concatenate([ids, *scored])], data.y[ids])
    if len(missing):
        names = ", ".join(data.spec.classes[number] for number in missing[:5])
        yield Finding(
            "class-missing",
            f"None of the {len(ids):,} training rows is of the class {names}, so the model can "
            "never predict it. That happens when sorted data is split without shuffling.",
            run.site,
        )
