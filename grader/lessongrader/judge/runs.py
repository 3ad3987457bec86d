"""Finds the student's models by what they are, not by what they are called."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NoReturn

from lessongrader.evidence.records import (
    EstimatorFit,
    EstimatorScoring,
    Fit,
    Scoring,
    Stored,
    Unobserved,
)
from lessongrader.judge.context import Context
from lessongrader.judge.models import Estimator, Run
from lessongrader.judge.scores import Score
from lessongrader.judge.verdict import (
    Blocked,
    Stop,
    Undecided,
    absent,
    charge,
    tally,
    undecided,
)


def find_estimators(context: Context) -> list[Estimator]:
    found: list[Estimator] = []
    latest: dict[int, Estimator] = {}
    for record in context.evidence.records:
        if isinstance(record, EstimatorFit) and record.role == "classifier":
            latest[record.model] = Estimator(context, record)
            found.append(latest[record.model])
        elif isinstance(record, EstimatorScoring) and (model := latest.get(record.model)):
            data, alike = context.data(record.rows), model.prepared_alike(record.rows)
            model.scores.append(
                Score(record.site, record.rows, data, record.outputs, True, "", alike)
            )
    return found


def find_runs(context: Context) -> "Runs":
    """Links each use of a model to the training that made its weights."""
    runs: list[Run] = []
    by_weights: dict[str, Run] = {}
    by_model: dict[int, Run] = {}
    unclaimed: list[Stored] = []  # a checkpoint is saved before its fit is recorded
    for record in context.evidence.records:
        if isinstance(record, Fit):
            before = by_weights.get(record.start)
            if before and _carries_on(before, record):
                run = before
                run.fits.append(record)
            else:
                runs.append(run := Run(context, record, before))
            if record.history:
                by_weights.update(dict.fromkeys((*record.checkpoints, record.end), run))
                by_model[record.model] = run
            run.stored += [each for each in unclaimed if each.weights in record.checkpoints]
            unclaimed.clear()
        elif isinstance(record, Scoring):
            if owner := by_weights.get(record.use.weights) or by_model.get(record.model):
                owner.scorings.append(record)
        elif isinstance(record, Stored):
            owner = by_weights.get(record.weights)
            (owner.stored if owner else unclaimed).append(record)
    return Runs(context, runs)


def _carries_on(run: Run, fit: Fit) -> bool:
    return fit.initial_epoch > 0 or (fit.site == run.site and not fit.early_stopping)


class Runs:
    """Narrow with `on` and `where`, then take `best`."""

    def __init__(self, context: Context, runs: Sequence[Run], dataset: str | None = None) -> None:
        self._context, self._runs, self._dataset = context, runs, dataset
        self._everything = runs

    def __iter__(self) -> Iterator[Run]:
        """The runs that trained for an epoch at least."""
        return (run for run in self._runs if run.epochs)

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def where(self, condition: Callable[[Run], object]) -> "Runs":
        narrowed = Runs(self._context, [run for run in self._runs if condition(run)], self._dataset)
        narrowed._everything = self._everything
        return narrowed

    def on(self, *datasets: str | None) -> "Runs":
        """Trained on one of these data sets. None stands for data that the course does not know."""
        narrowed = self.where(lambda run: run.dataset in datasets)
        narrowed._dataset = datasets[0]
        return narrowed

    def with_hidden(self, *widths: int) -> "Runs":
        return self.where(lambda run: run.is_dense and run.hidden == widths)

    def best(self, missing: str, *preferences: Callable[[Run], Any]) -> Run:
        """The run that is most likely meant: by the preferences, then fewest mistakes, then last.

        So an abandoned attempt, or an experiment beside the answer, costs nothing. `missing`
        completes "Found no ..." if there is none.
        """
        if not len(self):
            self.missing(missing)
        before = tally().unverified
        run = max(self, key=lambda run: (*(p(run) for p in preferences), -run.faults, run.order))
        tally().unverified = before  # the verdict rests on nothing that was only weighed here
        run.consider()
        return run

    def missing(self, wanted: str) -> NoReturn:
        """Fails for want of a run, unless it may have happened out of the recorder's sight."""
        sheet = tally().exercise
        if told := sheet.missing.get(wanted):
            message = f"This needs the {wanted}, which was not found."
            raise Undecided(message) if isinstance(told, Undecided) else Blocked(message, told)
        try:
            self._explain_absence(wanted)
        except Stop as stop:
            sheet.missing[wanted] = stop
            raise

    def _explain_absence(self, wanted: str) -> NoReturn:
        context, trained = self._context, [run for run in self._everything if run.epochs]
        for finding in (f for run in self._runs if not run.epochs for f in run.mistakes):
            charge(finding.id, f"{finding.message} Training failed.", finding.site)
        for event in context.evidence.of(Unobserved):
            undecided(f"Found no {wanted}. {_UNSEEN[event.why]}", event.site)
        name = self._dataset
        if name and trained and not any(run.dataset == name for run in trained):
            title, unknown = context.datasets[name].title, [r for r in trained if not r.dataset]
            for run in unknown:
                if not context.datasets[name].is_table and (
                    not run.train or context.was_loaded(name)
                ):
                    undecided(f"The training rows could not be traced back to {title}.", run.site)
            if not context.datasets[name].is_table or not unknown:
                other = trained[-1].data.title if trained[-1].data else "other data"
                message = f"No network was trained on {title}; this one was trained on {other}."
                charge("wrong-dataset", message, trained[-1].site)
        shapes = list(dict.fromkeys(run.shape for run in trained))
        seen = (
            f"The file trains: {'; '.join(shapes[:8])}."
            if shapes
            else "No Keras model was trained."
        )
        absent(f"Found no {wanted}. {seen}")


_UNSEEN = {
    "custom-loop": "The file trains in a loop of its own, which the grader cannot follow.",
    "recorder": "The grader could not follow one of the file's calls.",
}
