"""What a Keras run and a scikit-learn model share: the rows of their training and test."""

from collections import defaultdict
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from lessongrader.course.datasets import DataSet, DataSets
from lessongrader.evidence.model import Evidence, task_key
from lessongrader.evidence.records import Event, Load, Rows, Site, Use
from lessongrader.judge.scores import Ids, Score, share_in
from lessongrader.judge.shown import Shown

NO_ROWS: Ids = np.zeros(0, np.int32)
FEWEST_TABLE_ROWS = 30  # a smaller set is a look at some examples, not a test
STRAY_SHARE = 0.002  # of held-out rows that may match training rows: data sets hold a few twins
_FEWEST_TEST_SHARE = 0.05  # of a given test split


@dataclass
class Context:
    """One run's evidence, ready to be asked."""

    evidence: Evidence
    datasets: DataSets
    shown: Shown = field(init=False)

    def __post_init__(self) -> None:
        self.shown = Shown(self.evidence)
        self._order = {id(record): at for at, record in enumerate(self.evidence.records)}

    def order(self, record: Event) -> int:
        return self._order[id(record)]

    def data(self, rows: Rows | None) -> DataSet | None:
        return self.datasets.get(rows.dataset or "") if rows else None

    def was_loaded(self, dataset: str) -> bool:
        return any(load.dataset == dataset for load in self.evidence.of(Load))

    def score(self, use: Use, site: Site, consistent: bool = True) -> Score:
        outputs = self.evidence.recomputed.get(task_key(use))
        verified = outputs is not None and outputs.ndim == 2 and len(outputs) == len(use.rows.ids)
        verified = verified and bool(outputs is not None and outputs.size)
        # A run that offers a model for rebuilding is not also believed about its outputs.
        claimed = None if use.snapshot and use.rows.scaling else use.claimed
        data = self.data(use.rows)
        return Score(
            site,
            use.rows,
            data,
            outputs if verified else claimed,
            verified,
            use.weights,
            consistent,
        )


class Learner:
    context: Context
    site: Site
    order: int
    train: Rows | None
    scores: list[Score]

    @property
    def dataset(self) -> str | None:
        return self.train.dataset if self.train else None

    @property
    def data(self) -> DataSet | None:
        return self.context.data(self.train)

    @property
    def trained_ids(self) -> Ids:
        return self.train.ids if self.train else NO_ROWS

    @property
    def validation_ids(self) -> Ids:
        return NO_ROWS

    @property
    def uses_label(self) -> bool:
        """Whether the column that is to be predicted is among the inputs."""
        scaling = self.train and self.train.scaling
        return bool(scaling and self.data and scaling.uses_label(self.data))

    @cached_property
    def used_ids(self) -> Ids:
        return np.union1d(self.trained_ids, self.validation_ids)

    @property
    def unused_rows(self) -> int:
        return len(self.data.y) - int((self.used_ids >= 0).sum()) if self.data else 0

    def prepared_alike(self, rows: Rows) -> bool:
        """Whether rows were scaled as the training rows were."""
        if not self.train:
            return True
        data, ours, theirs = self.data, self.train.scaling, rows.scaling
        if data and ours and theirs and rows.dataset == self.dataset:
            due, made = (scaling.apply(data, rows.ids[:100]) for scaling in (ours, theirs))
            if due.shape != made.shape:
                return False
            gap = np.abs(made - due).mean(axis=1) / (np.abs(due).mean(axis=1) + 1e-12)
            return bool(np.median(gap) < 0.01)
        sizes = sorted([self.train.spread.typical, rows.spread.typical])
        return not sizes[1] > 10 * sizes[0]

    @cached_property
    def _joined(self) -> list[Score]:
        """Scorings by one state of the model, batch after batch, count as one."""
        groups: dict[object, list[Score]] = defaultdict(list)
        for index, score in enumerate(self.scores):
            if score.rows.dataset != self.dataset:
                continue
            if self.data and self.data.test_start is not None:
                # Rows that cannot be traced are given the benefit of the doubt; see `is_known`.
                held_out = score.ids >= self.data.test_start
                if not held_out.any() or (~held_out).sum() > len(self.trained_ids) / 2:
                    continue
                groups[score.weights, score.consistent].append(score.only(held_out))
            elif share_in(score.ids, self.used_ids) <= STRAY_SHARE and len(score.ids) <= 64:
                groups[score.weights, score.consistent].append(score)
            else:
                groups[index].append(score)
        return [Score.joined(parts) for parts in groups.values()]

    @cached_property
    def test(self) -> Score | None:
        """The scoring that stands as this model's test, sound or not."""
        if self.data and self.data.test_start is not None:
            fewest = _FEWEST_TEST_SHARE * (len(self.data.y) - self.data.test_start)
            tests = [score for score in self._joined if len(score.ids) >= fewest]
        else:
            tests = [score for score in self._joined if self._stands_as_test(score)]

        def soundness(score: Score) -> tuple[bool, bool]:
            return share_in(score.ids, self.used_ids) <= STRAY_SHARE, score.consistent

        last = max(reversed(tests), key=soundness, default=None)
        if last is None:
            return None
        # A closer look at some of the test rows does not replace the test.
        whole = (
            score
            for score in tests
            if (score.weights, soundness(score)) == (last.weights, soundness(last))
            if share_in(last.ids, score.ids) == 1
        )
        return max((last, *whole), key=lambda score: len(score.ids))

    def _stands_as_test(self, score: Score) -> bool:
        """For a table, whose split is the student's own."""
        if len(score.ids) < FEWEST_TABLE_ROWS or share_in(self.trained_ids, score.ids) > 0.9:
            return False
        # A look at some training or validation rows is no test while others are set aside for one.
        return share_in(score.ids, self.used_ids) < 1 or self.unused_rows < FEWEST_TABLE_ROWS

    @property
    def training_scores(self) -> list[Score]:
        return [
            s
            for s in self.scores
            if s.is_known
            and share_in(s.ids, self.used_ids) > 0.75
            and share_in(s.ids, self.trained_ids) > 0.5
            and len(s.ids) >= FEWEST_TABLE_ROWS
        ]
