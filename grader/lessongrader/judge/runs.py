"""Finds the student's models by what they are, not by what they are called."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NoReturn

from lessongrader.evidence.records import Scoring, Stored, Training, Unobserved
from lessongrader.judge import selection
from lessongrader.judge.context import Context
from lessongrader.judge.run import Run
from lessongrader.judge.selection import Pick, Wanted
from lessongrader.judge.verdict import (
    Blocked,
    Stop,
    Undecided,
    absent,
    charge,
    fail,
    flag,
    tally,
    undecided,
)
from lessongrader.result.attention import Attention

_TITLES = {"keras": "Keras", "pytorch": "PyTorch"}
_UNSEEN = {
    "custom-loop": "The file trains variables outside any model, which the grader cannot follow.",
    "recorder": "The grader could not follow one of the file's calls.",
}


def find_runs(context: Context) -> "Runs":
    """Joins trainings into runs, and links each use of a model to the run that made its weights."""
    context.runs, context.unowned = [], []
    runs, unowned = context.runs, context.unowned
    by_weights: dict[str, Run] = {}
    by_model: dict[int | None, Run] = {}
    for record in context.evidence.records:
        if isinstance(record, Training):
            before = by_weights.get(record.start)
            # Between a loop's steps, the student's code may adjust the weights.
            earlier = before or (by_model.get(record.model) if record.how == "loop" else None)
            if earlier and _carries_on(earlier, record):
                run = earlier
                run.trainings.append(record)
            else:
                runs.append(run := Run(context, [record], before))
            if record.history or record.how != "fit":
                by_weights.update(dict.fromkeys((*record.states, record.end), run))
                by_model[record.model] = run
            # A checkpoint is saved before its fit is recorded.
            saved = [s for s in unowned if isinstance(s, Stored) and s.model == record.model]
            for each in (s for s in saved if s.weights in record.states or s.site == record.site):
                by_weights[each.weights] = run
                run.stored.append(each)
                unowned.remove(each)
        elif isinstance(record, Scoring):
            owner = by_weights.get(record.use.weights) or by_model.get(record.model)
            (owner.scorings if owner else unowned).append(record)
        elif isinstance(record, Stored):
            if owner := by_weights.get(record.weights):
                owner.stored.append(record)
                continue
            unowned.append(record)
            if record.how == "load":
                _forget_if_reset(by_model, record)
    return Runs(context, [run for run in runs if not run.is_estimator])


def _forget_if_reset(by_model: dict[int | None, Run], load: Stored) -> None:
    """A model that gets starting weights back is trained anew from there."""
    if not load.is_foreign and (run := by_model.get(load.model)) and load.weights == run.start:
        del by_model[load.model]


def _carries_on(run: Run, training: Training) -> bool:
    """More training is part of the same run, unless that had been brought to its end."""
    last = run.trainings[-1]
    if training.model != last.model and training.start != last.end:
        return False
    if training.train and run.dataset and training.train.dataset not in (None, run.dataset):
        return False
    is_new_phase = (training.learning_rate, training.architecture.trainable_parameters) != (
        last.learning_rate,
        last.architecture.trainable_parameters,
    )
    has_stopped = last.how == "fit" and len(last.history.get("loss", ())) < (last.epochs or 0)
    return is_new_phase or not (has_stopped and last.finished)


class Runs:
    """The networks that were trained."""

    def __init__(self, context: Context, runs: Sequence[Run], dataset: str | None = None) -> None:
        self._context, self._runs, self._dataset = context, runs, dataset

    def __iter__(self) -> Iterator[Run]:
        return (run for run in self._runs if run.has_trained)

    def __len__(self) -> int:
        return sum(1 for _ in self)

    @property
    def estimators(self) -> list[Run]:
        return [run for run in self._context.runs if run.is_estimator]

    def where(self, condition: Callable[[Run], object]) -> "Runs":
        return Runs(self._context, [run for run in self._runs if condition(run)], self._dataset)

    def on(self, *datasets: str | None) -> "Runs":
        """Trained on one of these data sets. None stands for data that the course does not know.

        A run whose rows could not be traced counts, if they may be made from one of them.
        """
        found = [run for run in self._runs if any(map(run.may_be_on, datasets))]
        return Runs(self._context, found, datasets[0])

    def with_hidden(self, *widths: int) -> "Runs":
        return self.where(lambda run: run.is_dense and run.hidden == widths)

    def pick(self, wanted: Wanted | str = "network", **conditions: Any) -> Run:
        """The run that earns most, of those that fit. Takes a `Wanted`, or its arguments."""
        wanted = wanted if isinstance(wanted, Wanted) else Wanted(wanted, **conditions)
        return self.pick_all(wanted)[0]

    def pick_all(self, wanted: Wanted) -> list[Run]:
        """As many runs as are wanted, or as the file has."""
        if not (found := self.find(wanted)):
            self._pool(wanted).missing(wanted.what)
        for run in found:
            run.consider()
        return found

    def find(self, wanted: Wanted) -> list[Run]:
        """What `pick_all` takes; empty if there is none. It fails no check."""
        sheet = tally().exercise
        if wanted.what not in sheet.picks:
            taken = {run for pick in sheet.picks.values() for run in pick.runs}
            fitting = [run for run in self._pool(wanted) if run not in taken]
            groups = selection.candidates(wanted, fitting)
            meant = [group for group in groups if selection.has_sign(wanted, group)]
            if sheet.is_shared:
                groups = meant or [group for group in groups if sheet.withheld.isdisjoint(group)]
            groups.sort(key=lambda group: group not in meant)
            if not groups:
                return []
            chosen = groups[min(sheet.choices.get(wanted.what, 0), len(groups) - 1)]
            sheet.picks[wanted.what] = Pick(chosen, chosen in meant, len(groups))
        return sheet.picks[wanted.what].runs

    def _pool(self, wanted: Wanted) -> "Runs":
        pool = Runs(self._context, self.estimators) if wanted.families else self
        return (pool.on(*wanted.datasets) if wanted.datasets else pool).where(wanted.admits)

    def best(self, missing: str, *preferences: Callable[[Run], Any]) -> Run:
        """The run that ranks highest by the preferences, then has fewest mistakes, then is last.

        `missing` completes "Found no ..." if there is none.
        """
        if not len(self):
            self.missing(missing)
        run = max(self, key=lambda run: (*(p(run) for p in preferences), -run.faults, run.order))
        run.consider()
        return run

    def missing(self, wanted: str) -> NoReturn:
        """Fails for want of a run, unless it may have happened out of the recorder's sight."""
        sheet = tally().exercise
        if told := sheet.missing.get(wanted):
            message = f"This needs the {wanted}, which was not found."
            raise Undecided(message) if isinstance(told, Undecided) else Blocked(message, told)
        try:
            tally().site = None
            self._explain_absence(wanted)
        except Stop as stop:
            sheet.missing[wanted] = stop
            raise

    def _explain_absence(self, wanted: str) -> NoReturn:
        context, withheld = self._context, tally().exercise.withheld
        trained = [run for run in context.runs if run.has_trained and run not in withheld]
        for finding in (f for run in self._runs if not run.has_trained for f in run.mistakes):
            charge(finding.id, f"{finding.message} Training failed.", finding.site)
        accepted = tally().exercise.frameworks
        networks = [run for run in trained if not run.is_estimator]
        if networks and not any(run.model.framework in accepted for run in networks):
            titles = " or ".join(_TITLES[each] for each in accepted)
            other = _TITLES.get(networks[-1].model.framework, "another framework")
            message = f"The network is written in {other}; the task asks for {titles}."
            fail(message, networks[-1].site)
        for event in context.evidence.of(Unobserved):
            undecided(f"Found no {wanted}. {_UNSEEN[event.why]}", event.site)
        if any(isinstance(each, Scoring) and each.use.is_foreign for each in context.unowned):
            flag(Attention.WEIGHTS_FROM_ELSEWHERE)
        if withheld and not networks:
            absent(
                f"Found no {wanted}: the file's models were made for other exercises, so this one "
                "was not attempted."
            )
        name = self._dataset
        if name and networks and not len(Runs(context, networks).on(name)):
            data, last = context.datasets[name], networks[-1]
            if not (data.is_table and last.data is None):
                other = last.data.title if last.data else "other data"
                message = (
                    f"No network was trained on {data.title}; this one was trained on {other}."
                )
                charge("wrong-dataset", message, last.site)
        shapes = "; ".join(list(dict.fromkeys(run.shape for run in trained))[:8])
        absent(
            f"Found no {wanted}. "
            + (f"The file trains: {shapes}." if shapes else "No model was trained.")
        )
