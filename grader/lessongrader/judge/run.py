"""One training of one model, as checks see it, whatever library or loop did the training."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from itertools import groupby
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lessongrader.course.datasets import DataSet
from lessongrader.evidence.records import Model, Rows, Scoring, Stored, Training, Use
from lessongrader.judge import (
    architecture,
    augmentation,
    curves,
    demands,
    detectors,
    early_stopping,
    epochs,
    grader_scores,
    quantities,
    reporting,
    searches,
    shown_errors,
    splits,
    targets,
    timing,
)
from lessongrader.judge.context import Context
from lessongrader.judge.derived_scores import cut_from_all
from lessongrader.judge.detect import causes, inputs, labels
from lessongrader.judge.epochs import Epoch
from lessongrader.judge.findings import Finding
from lessongrader.judge.quantities import Quantity
from lessongrader.judge.scores import NO_ROWS, Ids, Score
from lessongrader.judge.splits import FEWEST_ROWS, Splits
from lessongrader.judge.verdict import (
    flag,
    tally,
    undecided,
)
from lessongrader.result.attention import Attention


class Run:
    """Usually one `fit`; also several that carry on from each other, or a loop."""

    def __init__(
        self, context: Context, trainings: Sequence[Training], parent: "Run | None" = None
    ) -> None:
        self.context, self.trainings = context, list(trainings)
        self.parent = parent  # the finished run whose weights this one started from
        self.site, self.train = trainings[0].site, trainings[0].train
        self.order = context.order(trainings[0])
        self.scorings: list[Scoring] = []
        self.stored: list[Stored] = []

    # The model

    @property
    def model(self) -> Model:
        return self.trainings[-1].architecture

    @property
    def is_estimator(self) -> bool:
        return self.trainings[0].how == "estimator"

    @property
    def families(self) -> tuple[str, ...]:
        return self.model.families

    @property
    def layers(self) -> list[str]:
        """The kinds of layer, such as "Conv2D", in the order in which they ran."""
        return [layer.kind for layer in self.model.layers]

    @property
    def trainable_layers(self) -> list[str]:
        """`layers`, without those whose weights are frozen."""
        return [layer.kind for layer in self.model.layers if not layer.is_frozen]

    @property
    def is_pretrained(self) -> bool:
        """Whether it started from weights in a file that the course gave."""
        return self.trainings[0].starts_pretrained

    @cached_property
    def blocks(self) -> list[architecture.Block]:
        return architecture.blocks(self.model.layers)

    @property
    def hidden(self) -> tuple[int, ...]:
        """The widths of the Dense layers before the last."""
        return tuple(block.units for block in self.blocks[:-1])

    @property
    def hidden_activations(self) -> set[str]:
        return {block.first_activation for block in self.blocks[:-1]}

    @property
    def hidden_dropout(self) -> tuple[float, ...]:
        """The rate of Dropout after each hidden layer; 0 where there is none."""
        return tuple(block.dropout for block in self.blocks[:-1])

    @property
    def output(self) -> architecture.Block | None:
        return architecture.output(self.model)

    @property
    def is_dense(self) -> bool:
        return not architecture.other_kinds(self.model.layers)

    @property
    def has_dropout(self) -> bool:
        return any(layer.rate for layer in self.model.layers if "Dropout" in layer.kind)

    @property
    def parameters(self) -> int:
        return self.model.parameters

    @property
    def trainable_parameters(self) -> int:
        return self.model.trainable_parameters

    @property
    def narrowest(self) -> int | None:
        """The fewest values that a layer gives for each row: the size of an autoencoder's code."""
        return self.model.narrowest

    @property
    def shape(self) -> str:
        """In words, for messages."""
        if self.is_estimator:
            return "".join(self.families[:1])
        dense = "-".join(str(block.units) for block in self.blocks)
        others = architecture.other_kinds(self.model.layers)
        return " and ".join([*others, f"Dense {dense}" if dense else "no Dense layer"])

    # The training

    @property
    def how(self) -> str:
        return self.trainings[-1].how

    @property
    def takes_gradients(self) -> bool:
        """Whether the student's own loop did, and neither `fit` nor `train_on_batch`."""
        return all(each.how == "loop" and each.takes_gradients for each in self.trainings)

    @cached_property
    def phases(self) -> "list[Run]":
        """Its parts, such as one with a frozen base and one that fine-tunes it."""
        groups = groupby(self.trainings, lambda t: (t.site, t.architecture.trainable_parameters))
        heads = [run for run in self.context.runs if self._is_built_under(run)]
        return [*heads[-1:], *(Run(self.context, list(group)) for _, group in groups)]

    def _is_built_under(self, head: "Run") -> bool:
        """Whether that was trained first on stored outputs of a base, and then put on top of it."""
        ours, theirs = ([(e.kind, e.units, e.site) for e in r.model.layers] for r in (self, head))
        is_part = 0 < len(theirs) < len(ours) and ours[-len(theirs) :] == theirs
        return is_part and head.order < self.order and not head.dataset and bool(theirs[-1][2])

    @property
    def loss(self) -> str:
        """In lower case without underscores, such as "binarycrossentropy"."""
        return self.trainings[-1].loss

    @property
    def optimizer(self) -> str:
        return self.trainings[-1].optimizer

    @property
    def learning_rate(self) -> float | None:
        rates = [each.learning_rate for each in self.trainings]
        return None if None in rates else max(rate or 0 for rate in rates)

    @property
    def updates(self) -> int | None:
        counts = [each.updates for each in self.trainings]
        return None if None in counts else sum(count or 0 for count in counts)

    @property
    def has_trained(self) -> bool:
        """False for a `fit` that failed in its first epoch."""
        return any(each.history or each.how != "fit" for each in self.trainings)

    @cached_property
    def epochs(self) -> int:
        """That were really run. A loop's are its passes over the training rows."""
        return epochs.count(self)

    @cached_property
    def epoch_log(self) -> list[Epoch]:
        return epochs.log(self)

    @cached_property
    def history(self) -> dict[str, tuple[float, ...]]:
        return epochs.history(self.epoch_log)

    def curve(self, name: str) -> tuple[float, ...]:
        """A metric by epoch. "accuracy" and "val_accuracy" are found under other names too."""
        if name in self.history or not name.endswith("accuracy"):
            return self.history.get(name, ())
        alike = (
            values
            for key, values in self.history.items()
            if "acc" in key.lower() and key.startswith("val_") == name.startswith("val_")
        )
        return next(alike, ())

    @property
    def seconds(self) -> float:
        return sum(each.seconds for each in self.trainings)

    @property
    def start(self) -> str:
        """A fingerprint of the starting weights."""
        return self.trainings[0].start or self.trainings[-1].end

    @property
    def stops_early(self) -> bool:
        """Whether a validation metric could end the training, or did."""
        return early_stopping.is_used(self)

    @cached_property
    def restores_best(self) -> bool:
        """Whether the model ends up with the weights of its best epoch, by whatever means."""
        return early_stopping.restores_best(self)

    def has_recipe_of(self, other: "Run") -> bool:
        """The same Dense layers, activations, loss and optimiser; Dropout may differ."""
        ours, theirs = (
            (run.loss, run.optimizer, [(b.units, b.activations) for b in run.blocks])
            for run in (self, other)
        )
        return ours == theirs

    @property
    def is_timed(self) -> bool:
        """Whether `time.perf_counter` was read before and after, with no other training between."""
        return timing.is_timed(self)

    @property
    def seconds_taken(self) -> float | None:
        """The shortest time that the student measured around the training, if there is one."""
        return timing.seconds_taken(self)

    @cached_property
    def settings(self) -> searches.Settings:
        return searches.settings_of(self)

    @cached_property
    def trials(self) -> list[searches.Trial]:
        return searches.trials_of(self)

    @property
    def search(self) -> searches.Search:
        """The settings that the file scored on its data, without the help of its test rows."""
        return searches.searches(self)[0]

    # The rows

    @cached_property
    def task(self) -> targets.Task:
        sets = self.context.datasets
        loaded = [sets[name] for name in self.context.loaded if name in sets]
        return targets.task_of(self.train, self.model, [self.data] if self.data else loaded)

    @cached_property
    def target(self) -> targets.Target | None:
        """How the values that it learnt to give were made from the data set, if that is known."""
        return targets.of_run(self)

    @property
    def dataset(self) -> str | None:
        return self.train.dataset if self.train else None

    @property
    def data(self) -> DataSet | None:
        return self.context.data(self.train)

    @cached_property
    def _scored_on(self) -> set[str]:
        uses = [*(s.use for s in self.scorings), *(t.validation for t in self.trainings)]
        return {use.rows.dataset for use in uses if use and use.rows.dataset}

    def may_be_on(self, dataset: str | None) -> bool:
        """Rows that match no data set may be made from one that the file reads, or scores it on."""
        if self.dataset:
            return self.dataset == dataset
        return dataset is None or dataset in self.context.loaded | self._scored_on

    @property
    def is_untraced(self) -> bool:
        """Whether its rows may well be the course's, in a form that tells nothing of the split.

        Where all of a table's rows are unmatched, they are still told apart by their values.
        """
        sets = self.context.datasets
        loads_arrays = any(name in sets and not sets[name].is_table for name in self.context.loaded)
        return not self.dataset and (not self.train or loads_arrays or bool(self._scored_on))

    @property
    def has_untraced_test(self) -> bool:
        """Whether no test was found, but it scored inputs that may be made from test rows."""
        unknown = [score.ids[score.ids < 0] for score in self.scores]
        count = len(np.unique(np.concatenate([NO_ROWS, *unknown])))
        return bool(self.dataset and not self.test and count >= FEWEST_ROWS)

    @cached_property
    def _trains(self) -> list[Rows]:
        return [t.train for t in self.trainings if t.train and t.train.dataset == self.dataset]

    @cached_property
    def sources(self) -> Ids:
        """The rows that a sample of its inputs was augmented from, by code of the student's own."""
        return augmentation.sources(self._trains)

    @cached_property
    def trained_ids(self) -> Ids:
        inferred = augmentation.trained_rows(self.context, self.dataset or "", self.sources)
        return np.unique(np.concatenate([inferred, *(rows.ids for rows in self._trains)]))

    @property
    def validation_ids(self) -> Ids:
        return self.held_out.ids if self.held_out else NO_ROWS

    def is_test_row(self, ids: Ids) -> NDArray[np.bool_]:
        """In the data set's test split; or, if the split is the student's, set aside in that."""
        if self.splits.is_given:
            return np.isin(ids, self.splits.official_test)
        return ~np.isin(ids, self.splits.used)

    @property
    def is_augmented(self) -> bool:
        """Whether training images were changed at random, by layers or on their way in."""
        if any(kind.startswith(("Rand", "AugMix", "CutMix", "MixUp")) for kind in self.layers):
            return True
        trains = [each.train for each in self.trainings if each.train and each.train.dataset]
        # A single pass shows each image once, but in a form that cannot be replayed.
        is_replayed = any(s.rows.scaling for s in (self.validation, self.test) if s)
        if any(t.varies or (is_replayed and not t.scaling) for t in trains):
            return True
        if self.data and len(self.sources) and len(self._trains[0].ids) <= len(self.data.y):
            undecided("The images are changed by code whose randomness cannot be told.", self.site)
        return bool(len(self.sources))  # there are more forms than images

    @property
    def uses_label(self) -> bool:
        """Whether the column that is to be predicted is among the inputs."""
        scaling = self.train and self.train.scaling
        if not (scaling and self.data and scaling.uses_label(self.data)):
            return False
        # A forecast starts from earlier labels. Only a target of the very same step proves a fault.
        return not self.data.spec.series or getattr(self.target, "horizon", None) == 0

    @cached_property
    def classes(self) -> NDArray[Any] | None:
        """The data set's class for each of the student's numbers, which may be in another order."""
        if not len(self.sources):
            return labels.numbering(self.train, self.data)
        return labels.numbering_of_sources(self._trains, self.data)

    @cached_property
    def splits(self) -> Splits:
        return splits.of_run(self)

    # The scores

    def towards_target(self, score: Score) -> Score:
        loss = self.loss + " from logits" * self.trainings[-1].from_logits
        return score.towards(self.task, self.target, loss)

    def score_of(self, use: Use, record: Training | Scoring) -> Score:
        # A new model around the same layers may hold the scaling inside it.
        is_loaded = any(s.how == "load" and s.weights == use.weights for s in self.stored)
        is_other = record.model != self.trainings[-1].model and not is_loaded
        consistent = is_other or inputs.prepared_alike(self, use.rows)
        score = self.towards_target(self.context.score(use, record))
        verified = score.verified and not self.trainings[0].starts_foreign
        return replace(score, verified=verified, consistent=consistent, classes=self.classes)

    @cached_property
    def scores(self) -> list[Score]:
        """Every use that the student made of the model."""
        return [self.score_of(each.use, each) for each in self.scorings if each.how != "grader"]

    @property
    def predictions(self) -> list[Score]:
        """The scores that gave the student outputs: of `predict` or a call, not of `evaluate`."""
        given = {self.context.order(s) for s in self.scorings if s.how in ("predict", "call")}
        return [score for score in self.scores if score.order in given]

    def scores_within(self, function: str) -> list[Score]:
        """What the model was asked while one of the student's functions ran."""
        return [score for score in self.scores if function in score.site.functions]

    @property
    def validation(self) -> Score | None:
        return self.splits.validation

    @property
    def held_out(self) -> Score | None:
        return self.splits.held_out

    @cached_property
    def test(self) -> Score | None:
        is_shown = (reporting if self.task == "classification" else shown_errors).singles_out
        cut = (part for part, whole in cut_from_all(self) if is_shown(self, part, whole))
        return self.splits.test or next(cut, None)

    @cached_property
    def on_test_split(self) -> Score | None:
        """The final weights, scored by the grader on test rows that they were not trained on.

        A table has no test split, and gives the rows that were not trained on.
        """
        return grader_scores.on_test_split(self)

    @cached_property
    def fresh(self) -> Score:
        """The final weights on the table's fresh rows. Undecided if they could not be scored.

        The students' bundle has no such rows, and makes do with those that were not trained on.
        """
        return grader_scores.fresh(self)

    @property
    def threshold(self) -> float | None:
        """Where the student cut the test probabilities for a metric, if it was never at 0.5."""
        cuts = list(quantities.cuts(self))
        return cuts[-1] if cuts and 0.5 not in cuts else None

    # Afterwards

    @cached_property
    def plotted(self) -> list[str]:
        """The names of the curves that were plotted."""
        return list(curves.plots(self))

    @cached_property
    def quantities(self) -> list[Quantity]:
        return quantities.measured(self)

    def shows(self, metric: str, split: str = "test") -> bool:
        """Whether its "accuracy" or "F1" is printed or plotted; or a test error, such as "MAE"."""
        if metric in shown_errors.METRICS:
            return shown_errors.is_shown(self, metric)
        return reporting.is_shown(self, split, metric)

    def saved_as(self, suffix: str) -> bool:
        return any(each.how == "save" and each.suffix == suffix for each in self.stored)

    @cached_property
    def mistakes(self) -> list[Finding]:
        return detectors.mistakes(self)

    def made(self, mistake: str) -> bool:
        return any(finding.id == mistake for finding in self.mistakes)

    @property
    def causes(self) -> list[Finding]:
        """What may explain a result that fell short, likeliest first."""
        harmful = [finding for finding in self.mistakes if finding.kind.harms_results]
        return harmful or list(causes.of_shortfall(self))

    @property
    def faults(self) -> int:
        return len({found.id for found in self.mistakes} - set(tally().exercise.allows))

    # Demands

    def consider(self) -> None:
        """Makes this one of the models that the exercise's feedback is about."""
        tally().site, tally().run = self.site, self
        if self in tally().exercise.subjects:
            return
        tally().exercise.subjects.append(self)
        if self.trainings[0].starts_foreign or any(s.use.is_foreign for s in self.scorings):
            flag(Attention.WEIGHTS_FROM_ELSEWHERE)
        if any(self.context.contradicts(each.use) for each in self.scorings):
            flag(Attention.PREDICTIONS_DIFFER)

    require_traced = demands.require_traced
    require_clear_split = demands.require_clear_split
    require_traced_test = demands.require_traced_test
    require_data = demands.require_data
    require_recipe = demands.require_recipe
    require_classifier = demands.require_classifier
    require_regressor = demands.require_regressor
    require_scaled = demands.require_scaled
    require_validated = demands.require_validated
    require_tested = demands.require_tested
    require_reported = demands.require_reported
    require_accuracy = demands.require_accuracy
    avoid_other_scaling = demands.avoid_other_scaling
    require_searched = searches.require_searched
    require_untouched_test = searches.require_untouched_test
    require_timed = timing.require_timed
