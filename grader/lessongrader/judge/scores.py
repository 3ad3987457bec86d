"""A model's outputs on known rows, and the figures that follow from them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lessongrader.course.datasets import DataSet
from lessongrader.evidence.records import Rows, Site
from lessongrader.evidence.scaling import Floats
from lessongrader.judge.verdict import tally, undecided

Ids = NDArray[np.int32]


def softmax(logits: Floats) -> Floats:
    exponent = np.exp(logits - logits.max(axis=-1, keepdims=True))
    return exponent / exponent.sum(axis=-1, keepdims=True)  # type: ignore[no-any-return]


def are_probabilities(outputs: Floats) -> bool:
    return bool(((outputs >= 0) & (outputs <= 1.001)).all())


def share_in(ids: Ids, others: Ids) -> float:
    return float(np.isin(ids, others).mean()) if len(ids) else 0.0


def same_rows(one: Ids, other: Ids) -> bool:
    return np.array_equal(np.unique(one), np.unique(other))


@dataclass(frozen=True, eq=False)
class Score:
    site: Site
    rows: Rows
    data: DataSet | None
    outputs: Floats | None
    verified: bool  # the outputs were recomputed outside the student's process
    weights: str = ""
    consistent: bool = True  # the rows were prepared as the training rows were

    @property
    def ids(self) -> Ids:
        return self.rows.ids

    @property
    def is_known(self) -> bool:
        """Whether figures can be computed. Asking for one otherwise leaves the check undecided."""
        return self.data is not None and self.outputs is not None and self.ids.min() >= 0

    @property
    def slack(self) -> float:
        """In a large set, rounding can tip a prediction or two."""
        return 2.5 / len(self.ids) if len(self.ids) >= 2000 else 1e-6

    def only(self, chosen: NDArray[Any]) -> "Score":
        rows = self.rows.model_copy(update={"ids": self.ids[chosen]})
        outputs = None if self.outputs is None else self.outputs[chosen]
        return replace(self, rows=rows, outputs=outputs)

    @staticmethod
    def joined(parts: Sequence["Score"]) -> "Score":
        """One score over all the parts' rows, each row once."""
        main = max(reversed(parts), key=lambda part: len(part.ids))
        if len(parts) == 1:
            return main
        width = None if main.outputs is None else main.outputs.shape[1]
        alike = [p for p in parts if (None if p.outputs is None else p.outputs.shape[1]) == width]
        alike.sort(key=lambda part: part is not main)
        ids = np.concatenate([part.ids for part in alike])
        outputs = [part.outputs for part in alike if part.outputs is not None]
        first = np.sort(np.unique(ids, return_index=True)[1])
        owners = np.repeat(np.arange(len(alike)), [len(part.ids) for part in alike])[first]
        whole = replace(
            main,
            rows=main.rows.model_copy(update={"ids": ids}),
            outputs=np.concatenate(outputs) if outputs else None,
            verified=all(alike[owner].verified for owner in np.unique(owners)),
        )
        return whole.only(first)

    @property
    def truth(self) -> NDArray[Any]:
        if not self.is_known or self.data is None:
            undecided("The model's outputs on these rows could not be recomputed.", self.site)
        tally().unverified |= not self.verified
        return self.data.y[self.ids]

    @cached_property
    def probabilities(self) -> Floats:
        """One column for each class, whether the model gives probabilities or logits."""
        if self.outputs is None:
            undecided("The model's outputs could not be recomputed.", self.site)
        outputs = np.nan_to_num(self.outputs.astype(np.float64))
        if outputs.shape[1] > 1:
            return outputs if are_probabilities(outputs) else softmax(outputs)
        if are_probabilities(outputs):
            return np.hstack([1 - outputs, outputs])
        return softmax(np.hstack([np.zeros_like(outputs), outputs]))

    @property
    def predicted(self) -> NDArray[Any]:
        return self.probabilities.argmax(axis=1)  # type: ignore[no-any-return]

    @property
    def hits(self) -> NDArray[np.bool_]:
        return self.truth == self.predicted  # type: ignore[no-any-return]

    @property
    def accuracy(self) -> float:
        return float(self.hits.mean())

    @property
    def loss(self) -> float:
        """Cross-entropy."""
        columns = np.arange(self.probabilities.shape[1])
        right = (self.probabilities * (columns == self.truth[:, None])).sum(axis=1)
        return float(-np.log(right.clip(1e-7, 1)).mean())

    def f1(self, positive: int = 1) -> float:
        said, real = self.predicted == positive, self.truth == positive
        return float(2 * (said & real).sum() / max(1, said.sum() + real.sum()))
