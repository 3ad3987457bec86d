"""Which rows a run trained, validated and tested on, going by what it did with them."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from lessongrader.course.datasets import DataSet
from lessongrader.evidence.records import Rows, Site
from lessongrader.judge.scores import NO_ROWS, Ids, Score, same_rows, share_in

if TYPE_CHECKING:
    from lessongrader.judge.run import Run

FEWEST_ROWS = 30  # a smaller set is a look at some examples, not a test
STRAY_SHARE = 0.002  # of held-out rows that may be taken for training rows: near duplicates
_FEWEST_HELD_OUT = 100
_FEWEST_TEST_SHARE = 0.05  # of a given test split
_LARGEST_BATCH = 64


def by_weights(scores: Iterable[Score]) -> list[Score]:
    """Scorings by one state of the model, batch after batch, count as one."""
    groups: dict[object, list[Score]] = defaultdict(list)
    for score in scores:
        groups[score.weights, score.consistent].append(score)
    return [Score.joined(parts) for parts in groups.values()]


@dataclass(frozen=True)
class Splits:
    data: DataSet | None
    trained: Ids
    ambiguous: Ids  # rows that equal another, and so prove nothing
    repeats: int  # training rows beyond the first of each set of equal ones
    fit_validation: Score | None
    scores: Sequence[Score]  # by the student, on this data set
    last_update: int  # its place in the records

    def overlap(self, ids: Ids, others: Ids) -> float:
        """The share of `ids` that are among `others`, going by the rows that equal no other."""
        return share_in(ids[~np.isin(ids, self.ambiguous)], others)

    def is_unseen(self, ids: Ids) -> bool:
        return self.overlap(ids, self.trained) <= STRAY_SHARE

    @cached_property
    def official_test(self) -> Ids:
        start = self.data and self.data.test_start
        return (
            np.arange(start, len(self.data.y), dtype=np.int32) if self.data and start else NO_ROWS
        )

    @cached_property
    def is_given(self) -> bool:
        """Whether the data set's own test split was kept. Otherwise the split is the student's."""
        return bool(len(self.official_test)) and self.is_unseen(self.official_test)

    @cached_property
    def monitored(self) -> list[Score]:
        """Held-out rows that one line scored again and again as training went on, by state."""
        sites: dict[Site, list[Score]] = defaultdict(list)
        for score in self.scores if not self.fit_validation else ():
            # One line may score the training rows too.
            if len(score.ids) < FEWEST_ROWS or share_in(score.ids, self.trained) < 1:
                sites[score.site].append(score)
        watched = [
            states
            for scores in sites.values()
            if scores[0].order < self.last_update and len(states := by_weights(scores)) > 1
            if len(states[-1].ids) >= FEWEST_ROWS
            and self.overlap(states[-1].ids, self.trained) < 0.5
        ]
        return min(watched, key=lambda s: share_in(s[-1].ids, self.official_test), default=[])

    @property
    def validation(self) -> Score | None:
        """On which the training was watched while it ran."""
        return self.fit_validation or (self.monitored[-1] if self.monitored else None)

    @cached_property
    def held_out(self) -> Score | None:
        """The validation, or else a scoring afterwards on unused rows of the training split."""
        if self.validation or not self.is_given:
            return self.validation
        unused = (s for s in self.scores if s.ids.max() < self.official_test[0])
        afterwards = by_weights(s for s in unused if self.is_unseen(s.ids))
        return next((s for s in reversed(afterwards) if len(s.ids) >= _FEWEST_HELD_OUT), None)

    @cached_property
    def used(self) -> Ids:
        return np.union1d(self.trained, self.held_out.ids if self.held_out else NO_ROWS)

    @cached_property
    def test(self) -> Score | None:
        """The scoring that stands as the model's test, sound or not."""
        tests = self._given_tests() if self.is_given else self._own_tests()

        def soundness(score: Score) -> tuple[bool, ...]:
            is_new = self.overlap(score.ids, self.used) <= STRAY_SHARE
            return is_new, score.consistent, not score.use.is_foreign

        last = max(sorted(tests, key=lambda score: -score.order), key=soundness, default=None)
        if last is None:
            return None
        # A closer look at some of the test rows does not replace the test.
        whole = (
            score
            for score in tests
            if (score.weights, soundness(score)) == (last.weights, soundness(last))
            if share_in(last.ids, score.ids) == 1
        )
        # Nor does a second pass that cannot be recomputed, as over mirrored images.
        return max((last, *whole), key=lambda score: (len(score.ids), score.verified))

    def _given_tests(self) -> list[Score]:
        parts = [
            score.only(is_test)
            for score in self.scores
            if (is_test := score.ids >= self.official_test[0]).any()
            if (~is_test).sum() <= len(self.trained) / 2
        ]
        fewest = _FEWEST_TEST_SHARE * len(self.official_test)
        return [score for score in by_weights(parts) if len(score.ids) >= fewest]

    def _own_tests(self) -> list[Score]:
        watching = {score.site for score in self.monitored}
        scores = [score for score in self.scores if score.site not in watching]
        batches = [
            score
            for score in scores
            if len(score.ids) <= _LARGEST_BATCH or len(self.official_test)
            if self.overlap(score.ids, self.used) <= STRAY_SHARE
        ]
        whole = [*by_weights(batches), *(score for score in scores if score not in batches)]
        fewest = max(FEWEST_ROWS, _FEWEST_TEST_SHARE * len(self.official_test))
        if self.data:
            fewest = min(fewest, len(self.data.y) // 10)
        unused = len(self.data.y) - int((self.used >= 0).sum()) - self.repeats if self.data else 0
        # A look at some training or validation rows is no test while others are set aside for one.
        return [
            score
            for score in whole
            if len(score.ids) >= fewest
            if same_rows(score.ids, self.official_test)
            or (
                self.overlap(self.trained, score.ids) <= 0.9
                and (self.overlap(score.ids, self.used) < 1 or unused < fewest)
            )
        ]

    @cached_property
    def on_training_rows(self) -> list[Score]:
        return [
            score
            for score in self.scores
            if score.is_known and len(score.ids) >= FEWEST_ROWS
            if self.overlap(score.ids, self.used) > 0.75
            if self.overlap(score.ids, self.trained) > 0.5
        ]


def of_run(run: Run) -> Splits:
    last = run.trainings[-1]
    validated = next((t for t in reversed(run.trainings) if t.validation), last)
    validation = run.score_of(validated.validation, validated) if validated.validation else None
    scores = [s for s in run.scores if s.rows.dataset == run.dataset or run.is_untraced]
    seen: list[Rows] = [
        *(t.train for t in run.trainings if t.train),
        *(s.rows for s in (*scores, validation) if s),
    ]
    ambiguous = np.concatenate([NO_ROWS, *(r.ambiguous for r in seen if r.ambiguous is not None)])
    last_update = run.context.order(last)
    tied = run.train.ids[np.isin(run.train.ids, ambiguous)] if run.train else NO_ROWS
    repeats = len(tied) - len(np.unique(tied))
    return Splits(run.data, run.trained_ids, ambiguous, repeats, validation, scores, last_update)
