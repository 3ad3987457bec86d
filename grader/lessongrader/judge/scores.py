"""A model's outputs on known rows, and the figures that follow from them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from statistics import fmean
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from lessongrader.course.cases import TRYING
from lessongrader.course.datasets import DataSet
from lessongrader.evidence.records import Rows, Site, Use
from lessongrader.evidence.scaling import Floats
from lessongrader.judge.targets import Target, Task
from lessongrader.judge.verdict import fail, undecided

Ids = NDArray[np.int32]
NO_ROWS: Ids = np.zeros(0, np.int32)


def softmax(logits: Floats) -> Floats:
    """Over the last axis. Every bundle holds this file, so it must be no exercise's answer."""
    if TRYING.get():
        raise RuntimeError("this softmax is the grader's; write your own")
    from scipy import special

    return np.asarray(special.softmax(logits, axis=-1))


def are_probabilities(outputs: Floats) -> bool:
    return bool(((outputs >= 0) & (outputs <= 1.001)).all())


def share_in(ids: Ids, others: Ids) -> float:
    return float(np.isin(ids, others).mean()) if len(ids) else 0.0


def same_rows(one: Ids, other: Ids) -> bool:
    return np.array_equal(np.unique(one), np.unique(other))


class Figure(float):
    """A score's value, which tells `expect` how far to trust it and what guessing would reach."""

    verified: bool
    by_guessing: float
    leeway: float

    def __new__(cls, value: float, verified: bool, by_guessing: float, leeway: float) -> Self:
        figure = super().__new__(cls, value)
        figure.verified, figure.by_guessing, figure.leeway = verified, by_guessing, leeway
        return figure


def mean(figures: Iterable[Figure]) -> Figure:
    each = list(figures)
    verified, leeway = all(f.verified for f in each), max(f.leeway for f in each)
    return Figure(fmean(each), verified, fmean(f.by_guessing for f in each), leeway)


def _flat(values: Floats) -> Floats:
    return values[:, 0] if values.shape[1] == 1 else values


@dataclass(frozen=True, eq=False)
class Score:
    site: Site
    order: int  # in the run's records
    use: Use
    data: DataSet | None
    outputs: Floats | None
    verified: bool  # recomputed outside the student's process, from weights that the run trained
    consistent: bool = True  # the rows were prepared as the training rows were
    # The data set's class for each of the student's class numbers, if those are in another order.
    classes: NDArray[Any] | None = None
    leeway: float = 0  # by which it may miss a band that was calibrated on many more rows
    task: Task = "classification"
    target: Target | None = None  # of the other tasks, if their scaling of it is known
    loss_name: str = ""  # of the training

    @property
    def rows(self) -> Rows:
        return self.use.rows

    @property
    def weights(self) -> str:
        return self.use.weights

    @property
    def ids(self) -> Ids:
        return self.rows.ids

    @property
    def is_known(self) -> bool:
        """Whether figures can be computed. Asking for one otherwise leaves the check undecided."""
        if self.data is None or self.outputs is None or self.ids.min() < 0:
            return False
        if self.task == "classification":
            return bool(self.data.spec.classes)
        return self.target is not None and bool(self.target.covers(self.data, self.ids).all())

    def towards(self, task: Task, target: Target | None, loss_name: str) -> "Score":
        """As the score of a run with that task. Forecasts beyond a series' end are left out."""
        score = replace(self, task=task, target=target, loss_name=loss_name)
        if target and self.data:
            kept = target.covers(self.data, self.ids) | (self.ids < 0)
            return score.only(kept) if kept.any() and not kept.all() else score
        return score

    def _of_rows(self, ids: Ids, targets: Any, outputs: Floats | None) -> "Score":
        rows = self.rows.model_copy(update={"ids": ids, "targets": targets})
        return replace(self, use=self.use.model_copy(update={"rows": rows}), outputs=outputs)

    @property
    def slack(self) -> float:
        """In a large set, rounding can tip a prediction or two. A row that equals another may
        have another label than the one that it was taken for."""
        unsure = share_in(self.ids, NO_ROWS if self.rows.ambiguous is None else self.rows.ambiguous)
        return unsure + (2.5 / len(self.ids) if len(self.ids) >= 2000 else 1e-6)

    def only(self, chosen: NDArray[Any]) -> "Score":
        targets, outputs = (
            a if a is None else a[chosen] for a in (self.rows.targets, self.outputs)
        )
        return self._of_rows(self.ids[chosen], targets, outputs)

    @staticmethod
    def joined(parts: Sequence["Score"]) -> "Score":
        """One score over all the parts' rows, each row once."""

        def form(part: Score) -> object:
            return part.use.output, None if part.outputs is None else part.outputs.shape[1]

        main = max(reversed(parts), key=lambda part: (len(part.ids), part.verified))
        if len(parts) == 1:
            return main
        alike = sorted((p for p in parts if form(p) == form(main)), key=lambda p: p is not main)
        ids = np.concatenate([part.ids for part in alike])
        outputs = [part.outputs for part in alike if part.outputs is not None]
        targets = [
            np.full(len(part.ids), np.nan) if part.rows.targets is None else part.rows.targets
            for part in alike
        ]
        first = np.sort(np.unique(ids, return_index=True)[1])
        owners = np.repeat(np.arange(len(alike)), [len(part.ids) for part in alike])[first]
        whole = main._of_rows(
            ids, np.concatenate(targets), np.concatenate(outputs) if outputs else None
        )
        verified = all(alike[owner].verified for owner in np.unique(owners))
        return replace(whole, verified=verified).only(first)

    @property
    def truth(self) -> NDArray[Any]:
        if self.task != "classification":
            return _flat(self._compared()[0])
        if not self.is_known or self.data is None:
            undecided("The model's outputs on these rows could not be recomputed.", self.site)
        return self.data.y[self.ids]

    @cached_property
    def probabilities(self) -> Floats:
        """One column for each class, whether the model gives probabilities, logits or labels."""
        if self.outputs is None:
            undecided("The model's outputs could not be recomputed.", self.site)
        given: Floats = np.nan_to_num(self.outputs.astype(np.float64))
        if self.use.output == "labels":
            count = len(self.data.spec.classes) if self.data else 2
            given = (given[:, :1] == np.arange(count)).astype(np.float64)
        elif self.use.output == "values":
            given = softmax(
                np.hstack([np.zeros_like(given), given]) if given.shape[1] == 1 else given
            )
        elif given.shape[1] == 1:
            given = np.hstack([1 - given, given])
        if self.classes is None or len(self.classes) != given.shape[1]:
            return given
        return given[:, np.argsort(self.classes)]

    @cached_property
    def predicted(self) -> NDArray[Any]:
        if self.task != "classification":
            return _flat(self._compared()[1])
        return self.probabilities.argmax(axis=1)  # type: ignore[no-any-return]

    @property
    def hits(self) -> NDArray[np.bool_]:
        return self.truth == self.predicted  # type: ignore[no-any-return]

    @property
    def _shares(self) -> Floats:
        """Of the classes among these rows."""
        if self.task != "classification":
            fail(
                f"The model was trained for {self.task}, and not to tell classes apart.", self.site
            )
        return np.bincount(self.truth) / len(self.ids)

    @cached_property
    def accuracy(self) -> Figure:
        return Figure(self.hits.mean(), self.verified, self._shares.max(), self.leeway)

    @cached_property
    def loss(self) -> Figure:
        """Cross-entropy; or, for values, the training's loss in the units that it trained in."""
        if self.task != "classification":
            return self._loss_of_values()
        columns = np.arange(self.probabilities.shape[1])
        right = (self.probabilities * (columns == self.truth[:, None])).sum(axis=1)
        is_finite = self.outputs is not None and np.isfinite(self.outputs).all()
        loss = -np.log(right.clip(1e-7, 1)).mean() if is_finite else np.nan
        by_guessing = -np.log(self._shares[self.truth]).mean()
        return Figure(loss, self.verified, by_guessing, self.leeway)

    def f1(self, positive: int = 1, predicted: NDArray[Any] | None = None) -> Figure:
        """Of one class. Guessing that class for every row is the best that guessing can do."""
        said = (self.predicted if predicted is None else predicted) == positive
        real = self.truth == positive
        value = 2 * (said & real).sum() / max(1, said.sum() + real.sum())
        return Figure(value, self.verified, 2 * real.mean() / (1 + real.mean()), self.leeway)

    def _compared(self, scaled: bool = False) -> tuple[Floats, Floats]:
        """The truth and the model's values: in the data set's units, or `scaled` in the model's."""
        if self.task == "classification":
            fail("The model was trained to tell classes apart, and not to give values.", self.site)
        if not (self.is_known and self.data and self.target) or self.outputs is None:
            undecided("The model's outputs could not be recomputed in the data's units.", self.site)
        data, ids, made = self.data, self.ids, self.outputs.astype(np.float64)
        if self.loss_name.endswith("from logits"):
            made = (1 + np.tanh(made / 2)) / 2
        if scaled:
            return self.target.encode(data, ids), made
        return self.target.truth(data, ids), self.target.decode(data, ids, made)

    def errors(self, scaled: bool = False) -> dict[str, Figure]:
        """By name. Guessing is the best constant or, in a series, repeating the last value."""
        truth, values = self._compared(scaled)
        guesses = [truth.mean(axis=0), np.median(truth, axis=0)]
        if self.data and self.rows.scaling and self.rows.scaling.lags and not scaled:
            guesses += [self.data.y[self.ids, None]] * bool(getattr(self.target, "horizon", 0))
        with np.errstate(all="ignore"):
            (mae, *guessed_mae), (mse, *guessed_mse) = (
                [np.mean(np.abs(each - truth) ** power) for each in (values, *guesses)]
                for power in (1, 2)
            )
            least, variance = min(guessed_mse), guessed_mse[0]
            both = {
                "MAE": (mae, min(guessed_mae), mae),
                "RMSE": (np.sqrt(mse), np.sqrt(least), np.sqrt(mse)),
                "MSE": (mse, least, 2 * mse),
                "R²": (1 - mse / variance, 1 - least / variance, 2 * mse / variance),
            }
        return {
            name: Figure(value, self.verified, guessed, self.leeway * size)
            for name, (value, guessed, size) in both.items()
        }

    @property
    def mae(self) -> Figure:
        return self.errors()["MAE"]

    @property
    def rmse(self) -> Figure:
        return self.errors()["RMSE"]

    @property
    def mse(self) -> Figure:
        return self.errors()["MSE"]

    @property
    def r2(self) -> Figure:
        return self.errors()["R²"]

    def _loss_of_values(self) -> Figure:
        if "crossentropy" not in self.loss_name:
            return self.errors(scaled=True)["MAE" if "absolute" in self.loss_name else "MSE"]
        truth, values = self._compared(scaled=True)
        clipped = (each.clip(1e-7, 1 - 1e-7) for each in (values, truth.mean(axis=0)))
        loss, guessed = (-np.mean(truth * np.log(p) + (1 - truth) * np.log1p(-p)) for p in clipped)
        return Figure(loss, self.verified, guessed, self.leeway)

    @property
    def metrics(self) -> dict[str, float]:
        """As Keras would log them."""
        if self.task == "classification":
            return {"loss": self.loss, "accuracy": self.accuracy}
        return {"loss": self.loss, "mae": self.errors(scaled=True)["MAE"]}
