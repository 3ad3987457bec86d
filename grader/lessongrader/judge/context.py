"""One submission's evidence, ready to be asked."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from lessongrader.course.datasets import DataSet, DataSets
from lessongrader.evidence.collected import Evidence, task_key
from lessongrader.evidence.records import Event, Load, Rows, Scoring, Stored, Training, Use
from lessongrader.evidence.scaling import Floats
from lessongrader.judge.scores import Score
from lessongrader.judge.shown import Shown

if TYPE_CHECKING:
    from lessongrader.judge.run import Run

# An estimator's inputs are replayed from float32, so a row that lies on a split may change sides.
_MOST_DIFFERING = 0.03


def _is_exact(use: Use) -> bool:
    return not use.rows.scaling or use.rows.scaling.is_exact


def _are_near(recomputed: Floats, claimed: Floats) -> bool:
    if claimed.shape != recomputed.shape:
        return False
    near = (np.abs(claimed - recomputed) <= 0.15 * np.ptp(recomputed)).all(axis=1)
    return bool(1 - near.mean() <= _MOST_DIFFERING)


@dataclass
class Context:
    evidence: Evidence
    datasets: DataSets

    def __post_init__(self) -> None:
        self._order = {id(record): at for at, record in enumerate(self.evidence.records)}
        # Filled in by `find_runs`.
        self.runs: list[Run] = []
        self.unowned: list[Scoring | Stored] = []  # uses of weights that no training made

    @cached_property
    def shown(self) -> Shown:
        return Shown(self.evidence)

    @cached_property
    def framework(self) -> str:
        """In whose words fixes and hints are given."""
        used = {each.architecture.framework for each in self.evidence.of(Training)}
        return "pytorch" if "pytorch" in used and "keras" not in used else "keras"

    def order(self, record: Event) -> int:
        return self._order[id(record)]

    def data(self, rows: Rows | None) -> DataSet | None:
        return self.datasets.get(rows.dataset or "") if rows else None

    @cached_property
    def loaded(self) -> set[str]:
        """The names of the data sets that the file read."""
        return {load.dataset for load in self.evidence.of(Load)}

    def score(self, use: Use, record: Event) -> Score:
        outputs = self._recomputed(task_key(use), len(use.rows.ids))
        if outputs is not None and not _is_exact(use) and use.claimed is not None:
            # A replay that is a few grey levels off can only bear out the run's own outputs.
            outputs = use.claimed if _are_near(outputs, use.claimed) else None
        verified = outputs is not None and not use.is_foreign
        if outputs is None or self._agree(outputs, use.claimed):
            outputs = use.claimed
        return Score(record.site, self.order(record), use, self.data(use.rows), outputs, verified)

    def contradicts(self, use: Use) -> bool:
        """Whether the rebuilt model gives other outputs than the run said that it did."""
        outputs = self._recomputed(task_key(use), len(use.rows.ids))
        if outputs is None or use.claimed is None or not _is_exact(use):
            return False
        return not self._agree(outputs, use.claimed)

    def fresh_score(self, score: Score) -> Score | None:
        """The same weights and scaling on the table's fresh rows."""
        fresh = score.data and score.data.fresh
        outputs = self._recomputed(task_key(score.use, fresh=True), len(fresh.y)) if fresh else None
        if outputs is None:
            return None
        ids = np.arange(len(outputs), dtype=np.int32)
        rows = score.rows.model_copy(update={"ids": ids, "targets": None, "ambiguous": None})
        use = score.use.model_copy(update={"rows": rows})
        verified = not use.is_foreign
        return Score(score.site, score.order, use, fresh, outputs, verified, classes=score.classes)

    def _recomputed(self, key: str, count: int) -> Floats | None:
        outputs = self.evidence.recomputed.get(key)
        is_sound = outputs is not None and outputs.ndim == 2 and outputs.size
        return outputs if is_sound and outputs is not None and len(outputs) == count else None

    def _agree(self, recomputed: Floats, claimed: Floats | None) -> bool:
        if claimed is None or claimed.shape != recomputed.shape:
            return False
        close = np.isclose(claimed, recomputed, 1e-2, 1e-3, equal_nan=True).all(axis=1)
        return bool(1 - close.mean() <= _MOST_DIFFERING)

    def has_loaded_weights(self, before: int) -> bool:
        return any(s.how == "load" and self.order(s) < before for s in self.evidence.of(Stored))
