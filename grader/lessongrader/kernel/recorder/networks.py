"""Records the training and use of networks, in terms that do not depend on their framework."""

from collections import Counter
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any, Literal, Protocol

import numpy as np

from lessongrader.evidence.records import (
    STRAY_INPUTS,
    Model,
    Rows,
    Scoring,
    Site,
    Spread,
    Stored,
    Training,
    Use,
)
from lessongrader.evidence.scaling import Floats
from lessongrader.kernel.provenance.tracker import Tracker, as_matrix
from lessongrader.kernel.recorder.journal import Journal, Trained
from lessongrader.kernel.recorder.loaded_weights import LoadedWeights
from lessongrader.kernel.recorder.snapshots import Snapshots

_DESCRIBED_ROWS = 128
_TEST_SAMPLE = 2000
_WITNESSES = 4
# A loop that validates has new weights in every epoch. After this many states of one model, only
# the state in which a step leaves it is exported.
_EXPORTED_AT_ONCE = 3
_MOST_SCORINGS = 30_000


class Framework(Protocol):
    """What an adapter must tell of its models. None of these may change a model."""

    def fingerprint(self, model: Any) -> str:
        """Of the weights."""

    def tensors(self, model: Any) -> Iterable[Any]:
        """Its weights, each as something that NumPy can read."""

    def tokens(self, model: Any, inputs: Any) -> Any:
        """What its own tokeniser makes of `inputs`, if they are strings; otherwise `inputs`.

        `outputs` and `export` take the model from its tokeniser on, when they get numbers.
        """

    def trainable(self, model: Any) -> int:
        """How many of its tensors may change."""

    def describe(self, model: Any, inputs: Any) -> tuple[Model, Floats | None]:
        """With what the first layer that learns gets of `inputs`, which may be None."""

    def outputs(self, model: Any, inputs: Any) -> Floats: ...

    def export(self, model: Any, shape: tuple[int, ...]) -> dict[str, Any]:
        """The fields of a `Snapshot`, for rows of this shape. Raises if it cannot be exported."""


class Networks:
    """Call its methods inside `journal.observing()`."""

    def __init__(self, journal: Journal, framework: Framework) -> None:
        self.journal, self.framework = journal, framework
        self._snapshots = Snapshots(journal)
        self._loaded = LoadedWeights(journal)
        self._own: set[str] = set()  # weights that this run made
        self._known: set[int] = set()  # models that were trained or loaded, by number
        self._described: dict[int, tuple[int | None, Model]] = {}
        self._trained_on: dict[int | str, Rows] = {}  # by a model's number, and by its weights
        self._exported: dict[str, bool] = {}  # by key
        self._exports: Counter[int] = Counter()
        self._deferred: dict[int, tuple[Any, str, Rows]] = {}
        self._unsampled: dict[int, Any] = {}
        self._sampled: set[str] = set()
        self._scorings = 0
        self._searched: dict[tuple[int, Site | None], int] = {}  # inputs, by model and line
        journal.on_settle.append(self._settle)

    def is_foreign(self, model: Any, weights: str) -> bool:
        return weights not in self._own and self.journal.number(model) in self._known

    def starting(self, model: Any) -> dict[str, Any]:
        """The fields of a `Training` that must be read before it begins."""
        start = self.framework.fingerprint(model)
        has_given, has_foreign = self._loaded.origins(self.framework.tensors(model))
        is_foreign = self.is_foreign(model, start) or (has_foreign and start not in self._own)
        return {"start": start, "starts_foreign": is_foreign, "starts_pretrained": has_given}

    def trained(self, model: Any, train: Tracker, validation: Tracker | None, **facts: Any) -> None:
        """`facts` are the fields of `Training` that only the adapter knows."""
        journal, rows = self.journal, train.rows()
        number, end = journal.number(model), self.framework.fingerprint(model)
        states = [end, *facts.get("states", ())]
        self._own.update(states, [] if facts.get("starts_foreign") else [facts.get("start", end)])
        self._known.add(number)
        if (facts.get("epochs") or 0) > 1:  # a whole training, not one round of a loop
            self._exports[number] = 0
        architecture = self._describe(model, train, rows, self.framework.trainable(model))
        validated = self._use(model, validation) if validation else None
        # The search is slow, and a line that trains in every epoch does so on the same rows,
        # unless they become more.
        place, inputs = (number, facts.get("site")), len(rows.ids) if rows else 0
        if inputs > (1 + STRAY_INPUTS) * self._searched.get(place, -1):
            self._searched[place] = inputs
            rows = rows and train.with_sources(rows)
            if validation and validated:
                held = validation.with_sources(validated.rows)
                validated = validated.model_copy(update={"rows": held})
        record = Training(
            model=number,
            architecture=architecture,
            train=rows,
            validation=validated,
            end=end,
            **facts,
        )
        journal.write(record)
        if rows and (record.history or record.updates):
            journal.trained.pop(rows.dataset, None)
            journal.trained[rows.dataset] = Trained(model, rows, journal.locator)
            self._trained_on.update(dict.fromkeys((number, *states), rows))
            self._unsampled[number] = model
            if record.how == "fit" and self._exports[number] < _EXPORTED_AT_ONCE:
                self._sample(model, record.site)

    def scored(
        self,
        model: Any,
        how: Literal["evaluate", "predict", "call"],
        tracker: Tracker,
        result: Any = None,
        site: Site | None = None,
        in_training_mode: bool = False,
    ) -> None:
        """`result` is what the model gave, where the adapter has that at hand.

        `site` is for a scoring that is recorded after its line has run.
        """
        journal, self._scorings = self.journal, self._scorings + 1
        if self._scorings > _MOST_SCORINGS:
            return
        if (use := self._use(model, tracker, result)) is None:
            raise ValueError("the batches could not be watched")
        if journal.is_unlabelled(use.rows):
            return
        site, number = site or journal.site(), journal.number(model)
        use = use.model_copy(update={"in_training_mode": in_training_mode})
        journal.write(Scoring(site=site, how=how, model=number, use=use))
        rows = self._trained_on.get(number) or self._trained_on.get(use.weights)
        if rows and rows.dataset:
            trained = Trained(model, rows, journal.locator)
            journal.used_in.update(dict.fromkeys(site.functions, trained))

    def copied(self, model: Any, is_training: bool) -> None:
        """The student keeps these weights, and may put them back later."""
        weights = self.framework.fingerprint(model)
        if is_training or not self.is_foreign(model, weights):
            self._own.add(weights)

    def stored(self, model: Any, how: Literal["save", "load"], suffix: str = "") -> None:
        number, weights = self.journal.number(model), self.framework.fingerprint(model)
        if how == "load" and not self._loaded.are_given(self.framework.tensors(model)):
            self._known.add(number)
            self._unsampled[number] = model
            if self.is_foreign(model, weights):
                self._loaded.note_foreign(self.framework.tensors(model))
        record = Stored(
            site=self.journal.site(),
            how=how,
            model=number,
            weights=weights,
            is_foreign=self.is_foreign(model, weights),
            suffix=suffix[:20],
        )
        self.journal.write(record)

    def export_deferred(self, model: Any) -> None:
        """Before its weights are replaced."""
        if deferred := self._deferred.pop(self.journal.number(model), None):
            _, weights, rows = deferred
            if self.framework.fingerprint(model) == weights:
                self._export(model, weights, rows)

    def _settle(self) -> None:
        for model in list(self._unsampled.values()):
            self._sample(model, self.journal.site())
        # The last one stays: the next step may put its best weights back by plain assignment.
        self._unsampled = dict(list(self._unsampled.items())[-1:])
        for model, _, _ in list(self._deferred.values()):
            self.export_deferred(model)

    def _describe(
        self, model: Any, tracker: Tracker, rows: Rows | None, trainable: int | None = None
    ) -> Model:
        """Once for each model; for a training, again when other layers are trainable."""
        number = self.journal.number(model)
        if (known := self._described.get(number)) and trainable in (None, known[0]):
            return known[1]
        inputs, ids = tracker.sample(_DESCRIBED_ROWS) if rows else (None, np.zeros(0, np.int32))
        described, seen = self.framework.describe(model, inputs)
        if seen is not None and rows:
            is_replayable = rows.dataset and rows.scaling and len(seen) == len(ids)
            scaling = None
            if is_replayable and trainable is not None:
                scaling = self.journal.locator.scaling(str(rows.dataset), seen, ids, 1e-3)
            described = described.model_copy(
                update={"seen": Spread.of(seen), "seen_scaling": scaling}
            )
            self._described[number] = trainable, described
        return described

    def _use(self, model: Any, tracker: Tracker, result: Any = None) -> Use | None:
        if (rows := tracker.rows()) is None:
            return None

        def outputs() -> Floats | None:
            if result is not None and len(made := as_matrix(result)) == len(rows.ids):
                return made
            inputs = tracker.inputs()
            return None if inputs is None else self.framework.outputs(model, inputs)

        described = self._describe(model, tracker, rows)
        sent = self._snapshots.with_inputs(
            rows, lambda: self.framework.tokens(model, tracker.inputs())
        )
        return self._use_of(model, sent, described, outputs)

    def _use_of(
        self, model: Any, rows: Rows, described: Model, outputs: Callable[[], Floats | None]
    ) -> Use:
        number, weights = self.journal.number(model), self.framework.fingerprint(model)
        key = f"{number}-{weights}"
        if rows.scaling and key not in self._exported:
            if self._exports[number] < _EXPORTED_AT_ONCE:
                self._export(model, weights, rows)
            else:
                self._deferred[number] = model, weights, rows
        # The verifier may refuse sent inputs, and an inexact replay needs outputs to bear out.
        is_sure = rows.scaling and rows.scaling.is_exact and not rows.scaling.sent
        is_replayed = is_sure and self._exported.get(key)
        return Use(
            weights=weights,
            is_foreign=self.is_foreign(model, weights),
            snapshot=key if self._exported.get(key, True) else None,
            rows=rows,
            output=described.output,
            claimed=None if is_replayed else outputs(),
        )

    def _export(self, model: Any, weights: str, rows: Rows) -> None:
        number = self.journal.number(model)
        key = f"{number}-{weights}"
        self._exports[number] += 1
        self._exported[key] = False
        with suppress(Exception):  # a model with code of the student's own can fail in any way
            few = Trained(model, rows, self.journal.locator).inputs(rows.ids[:_WITNESSES])
            witness = few, self.framework.outputs(model, few)
            contents = self.framework.export(model, rows.shape)
            self._exported[key] = self._snapshots.write(key, witness=witness, **contents)

    def _sample(self, model: Any, site: Site) -> None:
        """Lets checks score a model that the student's own code never scores."""
        number, weights = self.journal.number(model), self.framework.fingerprint(model)
        train, known = self._trained_on.get(weights), self._described.get(number)
        if not (train and train.scaling and known) or weights in self._sampled:
            return
        self._sampled.add(weights)
        data = self.journal.locator.datasets[str(train.dataset)]
        ids = np.setdiff1d(np.arange(data.test_start or 0, len(data.y), dtype=np.int32), train.ids)
        # A table that was trained on whole can still be scored on its fresh rows.
        ids = ids[:: max(1, len(ids) // _TEST_SAMPLE)] if len(ids) else train.ids[:_WITNESSES]
        rows = train.model_copy(update={"ids": ids, "targets": None, "ambiguous": None})
        inputs = Trained(model, train, self.journal.locator).inputs
        use = self._use_of(
            model, rows, known[1], lambda: self.framework.outputs(model, inputs(ids))
        )
        self.journal.write(Scoring(site=site, how="grader", model=number, use=use))
