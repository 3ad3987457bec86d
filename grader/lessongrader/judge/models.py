"""A trained model of the student's, with its mistakes and what a task may ask of it."""

from collections.abc import Sequence
from functools import cached_property
from itertools import takewhile
from typing import Any

from lessongrader.evidence.records import (
    Clock,
    Decisions,
    EstimatorFit,
    Fit,
    Interval,
)
from lessongrader.judge.bands import BandOf
from lessongrader.judge.compare import expect
from lessongrader.judge.context import Context, Learner
from lessongrader.judge.detect import network, rows, scaling
from lessongrader.judge.findings import Finding
from lessongrader.judge.scores import Score
from lessongrader.judge.training import Training
from lessongrader.judge.verdict import (
    avoid,
    blocked,
    charge,
    fail,
    figure,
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
        evidence = self.context.evidence

        def readings(side: Sequence[Any]) -> dict[int, Clock]:
            near = takewhile(lambda record: not self._trains_another(record), side)
            return {record.number: record for record in near if isinstance(record, Clock)}

        before = readings(evidence.records[: self.order][::-1])
        # A fit is recorded when it ends, so a callback's readings come before it.
        during = {number for number, reading in before.items() if reading.in_call}
        after = during.union(readings(evidence.records[self.order + 1 :]))
        taken = [(each.start, each.end) for each in evidence.of(Interval)]
        spans_it = any(start in before and end in after for start, end in taken)
        # Readings that were combined out of the recorder's sight get the benefit of the doubt.
        unseen = after.union(before).difference(*taken)
        return spans_it or bool(before and after and unseen)

    def _trains_another(self, record: Any) -> bool:
        trains = isinstance(record, Fit) or getattr(record, "role", "") == "classifier"
        # A search or an epoch-by-epoch loop trains many times from one line.
        return trains and record.site != self.site

    def require_data(self, name: str) -> None:
        """For marks that only hold on the course's own data."""
        title = self.context.datasets[name].title
        if self.dataset != name and self.context.was_loaded(name):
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
        avoid(self, "wrong-output-layer", "logits-confused")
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

    def require_scaled(self) -> None:
        """Scaled with the training rows alone, and alike for training and test."""
        avoid(self, "unscaled-input", "test-scaled-differently", "scaler-fit-on-test")

    def require_validated(self) -> Score:
        """On training rows that it does not train on, during `fit` or afterwards."""
        if self.validation or not self.held_out:
            avoid(self, "no-validation", "test-as-validation")
        return self.held_out or blocked("This needs validation data.")

    def require_accuracy(self, band: BandOf) -> None:
        """On the student's test, or the grader's: a missing one is charged by another check."""
        avoid(self, "test-in-training")
        test = self.test or self.on_test_split or blocked("This needs a score on the test set.")
        expect(figure("test accuracy", test.accuracy), "test accuracy").at_least(band)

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
