"""How a model's settings were chosen: by a library's search, cross-validation, or a loop."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from lessongrader.evidence.records import CrossValidation, Site
from lessongrader.judge.scores import NO_ROWS, Ids, share_in
from lessongrader.judge.splits import STRAY_SHARE, by_weights
from lessongrader.judge.verdict import absent, avoid, charge, fail, undecided

if TYPE_CHECKING:
    from lessongrader.judge.run import Run

Settings = frozenset[tuple[str, str]]
_FEWEST_HELD_OUT = 10
_FEWEST_BY_HAND = 3  # settings on separate lines; two are a model and its baseline


@dataclass(frozen=True)
class Trial:
    """One choice of settings, scored on rows that it was not trained on."""

    settings: Settings
    ids: Ids  # all the rows that it was trained or scored on
    held_out: frozenset[object]  # one item for each fold
    site: Site
    by_library: bool = False


@dataclass(frozen=True)
class Search:
    trials: Sequence[Trial]

    @cached_property
    def _folds(self) -> dict[Settings, set[object]]:
        folds: dict[Settings, set[object]] = defaultdict(set)
        for trial in self.trials:
            folds[trial.settings] |= trial.held_out
        return folds

    def candidates(self, folds: int = 1) -> int:
        """How many different settings were scored on that many folds or more."""
        return sum(len(each) >= folds for each in self._folds.values())

    @property
    def folds(self) -> int:
        """The most that any setting was scored on; 1 for a single validation set."""
        return max(map(len, self._folds.values()), default=0)

    @property
    def varied(self) -> set[str]:
        """The names of the settings that differ, such as "C" or "hidden"."""
        each = list(self._folds)
        differing = frozenset().union(*each) - frozenset.intersection(*each) if each else ()
        return {name.rpartition("__")[2] for name, _ in differing}

    def tried(self, settings: Settings) -> bool:
        """Also as one step of a pipeline."""
        return any(settings <= each for each in self._folds)

    def grouped(self, key: Callable[[Trial], object]) -> list[Search]:
        groups: dict[object, list[Trial]] = defaultdict(list)
        for trial in self.trials:
            groups[key(trial)].append(trial)
        return [Search(trials) for trials in groups.values()]


def settings_of(run: Run) -> Settings:
    if run.is_estimator:
        return frozenset(run.model.settings.items())
    chosen = {
        "layers": run.layers,
        "hidden": run.hidden,
        "parameters": run.parameters,
        "activations": sorted(run.hidden_activations),
        "dropout": run.hidden_dropout,
        "optimizer": run.optimizer,
        "learning_rate": run.learning_rate,
        "batch_size": run.trainings[0].batch_size,
        "epochs": run.trainings[0].epochs,
    }
    return frozenset((name, str(value)) for name, value in chosen.items())


def trials_of(run: Run) -> list[Trial]:
    """One for each set of other rows that it was scored on."""
    scores = [s for s in run.scores if s.rows.dataset == run.dataset]
    batches = by_weights(s for s in scores if len(s.ids) < _FEWEST_HELD_OUT)
    found = {}
    for score in (*scores, *batches, *filter(None, [run.validation])):
        if len(score.ids) >= _FEWEST_HELD_OUT and share_in(score.ids, run.trained_ids) < 0.5:
            fold = np.unique(score.ids).tobytes()
            ids = np.union1d(run.trained_ids, score.ids)
            found[fold] = Trial(run.settings, ids, frozenset([fold]), score.site)
    return list(found.values())


def _recorded(run: Run) -> Iterator[Trial]:
    """A search object that was refitted answers for itself alone."""
    records = [r for r in run.context.evidence.of(CrossValidation) if r.rows.dataset == run.dataset]
    for record in [r for r in records if r.fit == run.trainings[-1].end] or records:
        folds = frozenset(range(record.folds))
        for settings in record.settings:
            yield Trial(frozenset(settings.items()), record.rows.ids, folds, record.site, True)


def searches(run: Run) -> tuple[Search, Search]:
    """The trials that kept clear of this run's test rows, and those that did not."""
    alike = (other for other in run.context.runs if other.dataset == run.dataset)
    trials = [*_recorded(run), *(trial for other in alike for trial in other.trials)]
    test = run.test.ids if run.test else NO_ROWS
    test = np.setdiff1d(test, run.splits.ambiguous)
    saw = [share_in(test, trial.ids) > STRAY_SHARE for trial in trials]
    clean, tainted = (
        [t for t, s in zip(trials, saw, strict=True) if s == side] for side in (False, True)
    )
    return Search(clean), Search(tainted)


def _chose_on_test(run: Run, clean: Search, tainted: Search) -> Trial | None:
    """Several settings were compared on test rows, and no sound search explains the choice."""
    if clean.candidates() > 1 and clean.tried(run.settings):
        return None
    for line in tainted.grouped(lambda trial: None if trial.by_library else trial.site):
        if line.candidates() >= (2 if line.trials[0].by_library else _FEWEST_BY_HAND):
            return line.trials[0]
    is_many = tainted.candidates() >= _FEWEST_BY_HAND and clean.candidates() < 2
    return tainted.trials[0] if is_many else None


def _retried_on_test(tainted: Search) -> Trial | None:
    """One line scored several settings of one kind of model on test rows, beside a sound search."""
    lines = tainted.grouped(lambda trial: (trial.site, frozenset(dict(trial.settings))))
    return next((line.trials[0] for line in lines if line.candidates() >= _FEWEST_BY_HAND), None)


def require_untouched_test(run: Run) -> None:
    """The test rows played no part in training, nor in choosing the settings."""
    avoid(run, "test-in-training")
    clean, tainted = searches(run)
    if trial := _chose_on_test(run, clean, tainted):
        count = tainted.candidates()
        charge(
            "tuned-on-test",
            f"{count} settings were compared with the help of the test rows. The winner is then "
            "tuned to those rows, so its test score is no longer a fair estimate.",
            trial.site,
        )
    if trial := _retried_on_test(tainted):
        message = "Several settings were also scored on the test rows, which may have chosen."
        undecided(message, trial.site)


def require_searched(run: Run, candidates: int = 2, folds: int = 1) -> None:
    """That many settings were compared, each on that many sets of held-out rows.

    Whether the test rows took part is a matter for `require_untouched_test`.
    """
    clean, tainted = searches(run)
    # Unless they chose, trials on the test rows are the test itself, and its baselines.
    is_tuned = bool(_chose_on_test(run, clean, tainted))
    own = [trial for trial in tainted.trials if trial.by_library or is_tuned]
    search = Search([*clean.trials, *own])
    if search.candidates(folds) >= candidates:
        return
    if not search.trials:
        absent("No settings were compared, on folds or on validation rows.", run.site)
    site, count = search.trials[-1].site, search.candidates()
    if count < candidates:
        tried = f"{count} setting{'s were' if count > 1 else ' was'} scored on held-out rows"
        fail(f"Only {tried}; the task asks for {candidates} or more.", site)
    on = f"{search.folds} folds" if search.folds > 1 else "one set of held-out rows"
    found = f"Only {search.candidates(folds)} settings were cross-validated"
    found = found if search.folds >= folds else f"The settings were scored on {on}"
    fail(f"{found}; the task asks for {candidates} settings on {folds} folds or more.", site)
