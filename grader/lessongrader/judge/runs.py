"""Finds the student's models by what they are, not by what they are called."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import Any, NoReturn

from lessongrader.evidence.records import (
    Clock,
    Decisions,
    EstimatorFit,
    EstimatorScoring,
    Fit,
    Load,
    Scoring,
    Stored,
    Unobserved,
)
from lessongrader.judge.detect import network, rows, scaling
from lessongrader.judge.findings import Finding
from lessongrader.judge.learners import Context, Learner
from lessongrader.judge.scores import Score
from lessongrader.judge.training import Training
from lessongrader.judge.verdict import (
    Blocked,
    Stop,
    Undecided,
    avoid,
    charge,
    fail,
    tally,
    undecided,
)


class _Judged(Learner):
    def consider(self) -> None:
        """Makes this one of the models that the exercise's feedback is about."""
        tally().site = self.site
        if self not in tally().exercise.subjects:
            tally().exercise.subjects.append(self)

    @property
    def mistakes(self) -> list[Finding]:
        raise NotImplementedError

    @property
    def faults(self) -> int:
        return len({found.id for found in self.mistakes} - set(tally().exercise.allows))

    @property
    def is_timed(self) -> bool:
        """Whether `time.perf_counter` was read before and after, with no other fit between."""
        records = self.context.evidence.records

        def next_is_clock(side: Sequence[Any]) -> bool:
            for record in side:
                if isinstance(record, Clock):
                    return True
                trains = isinstance(record, Fit) or getattr(record, "role", "") == "classifier"
                # A search or an epoch-by-epoch loop trains many times from one line.
                if trains and record.site != self.site:
                    return False
            return False

        return next_is_clock(records[: self.order][::-1]) and next_is_clock(
            records[self.order + 1 :]
        )

    def require_data(self, name: str) -> None:
        """For marks that only hold on the course's own data."""
        title = self.context.datasets[name].title
        if self.dataset != name and _was_loaded(self.context, name):
            undecided(f"The training rows could not be traced back to {title}.", self.site)
        if self.dataset != name:
            charge(
                "wrong-dataset",
                f"The model was not trained on {title}. The marks for method stand, but its "
                "results cannot be compared with those of correct solutions.",
                self.site,
            )
        if self.uses_label:
            fail(
                "The label is among the model's inputs, so the model can read off the answer.",
                self.site,
            )


class Run(Training, _Judged):
    """One training of one Keras model."""

    @cached_property
    def mistakes(self) -> list[Finding]:
        found = list(network.output_layer(self))
        if not self.epochs:
            return found
        seen = self.fit.network
        found += [*rows.leaks(self), *rows.no_validation(self), *network.training(self)]
        found += [*network.reporting(self), *network.batch_axis(self)]
        sizes = None if "Embedding" in self.layers else seen.seen  # tokens are not magnitudes
        if unscaled := list(scaling.unscaled(sizes, self.site)):
            return found + unscaled
        found += scaling.scaler_saw_test(self, self.train.scaling if self.train else None)
        found += scaling.scaler_saw_test(self, seen.seen_scaling) if seen.seen_scaling else ()
        for score in (self.test, self.validation):
            found += scaling.prepared_otherwise(self, score)
        return found

    def require_recipe(self, *hidden: int) -> None:
        """A dense ReLU network with these hidden widths, trained by Adam on cross-entropy."""
        wanted = "-".join(map(str, hidden))
        if not self.is_dense or self.hidden != hidden:
            fail(
                f"The network is {self.shape}; the task asks for hidden layers of {wanted} units.",
                self.site,
            )
        if others := self.hidden_activations - {"relu"}:
            fail(
                f"A hidden layer's activation is {min(others)}; the task asks for ReLU.", self.site
            )
        if "adam" not in self.optimizer.lower():
            fail(f"The optimiser is {self.optimizer}; the task asks for Adam.", self.site)
        self.require_classifier()

    def require_classifier(self) -> None:
        """An output layer and a cross-entropy loss that fit the classes, and each other."""
        avoid(self, "wrong-output-layer", "logits-confused")
        if self.loss == "custom":
            undecided("The loss is not one of Keras's own, so its kind cannot be told.", self.site)
        binary = bool(self.output and self.output.units == 1)
        wanted = "binary" if binary else "categorical"
        if f"{wanted}crossentropy" not in self.loss:
            fail(
                f"The loss is {self.loss}; this output layer needs {wanted} cross-entropy.",
                self.site,
            )

    def require_reported(self) -> Score:
        """The test set is scored, and its accuracy is shown, by the student or by `evaluate`."""
        avoid(self, "test-not-evaluated", "train-metric-reported")
        test, shown = self.test or fail("The test set was never scored."), self.context.shown
        by_keras = shown.lines_with(test.accuracy, self.site, slack=test.slack, progress=True)
        if not (by_keras or shown.has(test.accuracy, self.site, test.slack)):
            fail(f"The test accuracy, {test.accuracy:.4f}, is never printed.", test.site)
        return test

    def scores_within(self, function: str) -> list[Score]:
        """What the model was asked while one of the student's functions ran."""
        return [score for score in self.scores if function in score.site.functions]

    def avoid_other_scaling(self, score: Score) -> None:
        for finding in scaling.prepared_otherwise(self, score):
            charge(finding.id, finding.message, finding.site)

    @property
    def threshold(self) -> float | None:
        """Where the student cut the test probabilities for a metric, if it was never at 0.5."""
        test = self.test
        if not test or test.outputs is None:
            return None
        chance, cuts = test.probabilities[:, -1], []
        for decisions in self.context.evidence.of(Decisions):
            said = decisions.predicted
            if len(said) == len(chance) and 0 < said.sum() < len(said):
                below, above = chance[~said].max(), chance[said].min()
                if below <= above:
                    cuts.append(0.5 if below <= 0.5 <= above else float(below + above) / 2)
        return cuts[-1] if cuts and 0.5 not in cuts else None


class Estimator(_Judged):
    """A scikit-learn or LightGBM classifier. Its predictions are taken as the recorder saw them."""

    def __init__(self, context: Context, fit: EstimatorFit) -> None:
        self.context, self.site, self.order = context, fit.site, context.order(fit)
        self.train, self.families, self.seconds = fit.rows, fit.families, fit.seconds
        self.scores = []

    @cached_property
    def mistakes(self) -> list[Finding]:
        return [*rows.leaks(self), *scaling.prepared_otherwise(self, self.test)]


def _was_loaded(context: Context, dataset: str) -> bool:
    return any(load.dataset == dataset for load in context.evidence.of(Load))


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
            kind = Undecided if isinstance(told, Undecided) else Blocked
            raise kind(f"This needs the {wanted}, which was not found.")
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
                    not run.train or _was_loaded(context, name)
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
        fail(f"Found no {wanted}. {seen}")


_UNSEEN = {
    "custom-loop": "The file trains in a loop of its own, which the grader cannot follow.",
    "recorder": "The grader could not follow one of the file's calls.",
}
