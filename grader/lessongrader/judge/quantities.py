"""The figures that were measured of a classifier: all that a shown one might be."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from statistics import fmean, median
from typing import TYPE_CHECKING, Any

import numpy as np

from lessongrader.evidence.records import Decisions
from lessongrader.judge.scores import Score

if TYPE_CHECKING:
    from lessongrader.judge.run import Run

_CURVE_SLACK = 4e-4  # Keras's running means round otherwise than one sum does
_LOSS_SLACK = 2e-3  # Keras takes the loss from logits, and does not clip it


@dataclass(frozen=True)
class Quantity:
    split: str
    metric: str
    value: float
    variant: str = ""  # in words; empty for the plain figure
    slack: float = 1e-6

    def __str__(self) -> str:
        return (self.variant or "{}").format(f"{self.split} {self.metric}")


def thresholds(run: Run) -> Iterator[tuple[float, Decisions]]:
    """Each time that a metric got the test probabilities, cut at some threshold."""
    test = run.test
    if test is None or test.outputs is None or test.use.output == "labels":
        return
    chance = test.probabilities[:, -1]
    for decisions in run.context.evidence.of(Decisions):
        said = decisions.predicted > 0
        if len(said) == len(chance) and 0 < said.sum() < len(said):
            below, above = chance[~said].max(), chance[said].min()
            if below < above:
                yield 0.5 if below <= 0.5 <= above else float(below + above) / 2, decisions


def cuts(run: Run) -> dict[float, Any]:
    """The thresholds that were tried on the test rows, each with its predictions."""
    return {cut: decisions.predicted > 0 for cut, decisions in thresholds(run)}


def of_score(split: str, score: Score) -> Iterator[Quantity]:
    yield Quantity(split, "accuracy", score.accuracy, slack=score.slack)
    yield Quantity(split, "loss", score.loss, slack=_LOSS_SLACK)
    classes, counts = np.unique(score.truth, return_counts=True)
    each = [score.f1(number) for number in classes]
    if len(classes) == 2:
        yield Quantity(split, "F1", each[1])
        yield Quantity(split, "F1", each[0], "{} of the other class")
    yield Quantity(split, "F1", fmean(each), "macro average of each class's {}")
    yield Quantity(split, "F1", fmean(each, counts), "weighted average of each class's {}")


def known_scores(run: Run, test: Score | None) -> list[tuple[str, Score]]:
    """The scorings that a shown figure may come from, each with the name of its split."""
    scores = [("test", test), ("validation", run.held_out)]
    scores += [("training", score) for score in run.splits.on_training_rows[-3:]]
    return [(split, score) for split, score in scores if score and score.is_known]


def measured(run: Run) -> list[Quantity]:
    """Everything that a figure shown for this run might be."""
    if run.task != "classification":
        return []
    found = [q for split, score in known_scores(run, run.test) for q in of_score(split, score)]
    if run.test and run.test.is_known:
        found += [
            Quantity("test", "F1", run.test.f1(predicted=said), f"{{}} at the threshold {cut:.2f}")
            for cut, said in cuts(run).items()
            if cut != 0.5
        ]
    for split, name in (("validation", "val_accuracy"), ("training", "accuracy")):
        if curve := run.curve(name):  # the last epoch's or the best one's
            found += [
                Quantity(split, "accuracy", v, slack=_CURVE_SLACK) for v in (curve[-1], max(curve))
            ]
    return found


def summaries(runs: Sequence[Run]) -> list[Quantity]:
    """Of one run, its figures. Of several, each figure's mean, median and extremes."""
    if len(runs) == 1:
        return runs[0].quantities
    each = [{str(q): q for q in reversed(run.quantities)} for run in runs]
    kinds = {"": (fmean, median), "best {} of the runs": (max,), "worst {} of the runs": (min,)}
    return [
        Quantity(
            q.split, q.metric, summary([one[name].value for one in each]), q.variant or variant
        )
        for name, q in each[0].items()
        if all(name in one for one in each)
        for variant, functions in kinds.items()
        for summary in functions
    ]
