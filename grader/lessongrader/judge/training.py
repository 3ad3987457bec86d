"""One training of one Keras model, as checks see it."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from lessongrader.evidence.records import Fit, Layer, Scoring, Stored
from lessongrader.judge.context import NO_ROWS, STRAY_SHARE, Context, Learner
from lessongrader.judge.scores import Ids, Score, share_in

_PLAIN_LAYERS = ("Dense", "Flatten", "Reshape", "Rescaling", "Identity", "Activation", "Softmax")
_HARMLESS_ENDINGS = ("Dropout", "Normalization", "ReLU", "ELU")
_FEWEST_HELD_OUT = 100


@dataclass(frozen=True)
class Block:
    """A Dense layer with the activations and the Dropout that follow it."""

    units: int
    activations: tuple[str, ...]
    dropout: float = 0


def _blocks(layers: tuple[Layer, ...]) -> list[Block]:
    blocks: list[Block] = []
    for layer in layers:
        name = layer.activation
        applied = (name,) if name and name != "linear" else ()
        if layer.kind == "Dense":
            blocks.append(Block(layer.units or 0, applied))
        elif blocks:
            last, rate = blocks[-1], layer.rate if "Dropout" in layer.kind else 0
            blocks[-1] = replace(
                last, activations=last.activations + applied, dropout=rate or last.dropout
            )
    return blocks


class Training(Learner):
    """Usually one `fit`; several, when later ones deliberately carry on from the first."""

    def __init__(self, context: Context, fit: Fit, parent: "Training | None") -> None:
        self.context, self.fits, self.parent = context, [fit], parent
        self.site, self.order, self.train = fit.site, context.order(fit), fit.train
        self.scorings: list[Scoring] = []
        self.stored: list[Stored] = []
        self._blocks = _blocks(fit.network.layers)

    @property
    def fit(self) -> Fit:
        return self.fits[-1]

    # The network

    @property
    def hidden(self) -> tuple[int, ...]:
        """The widths of the Dense layers before the last."""
        return tuple(block.units for block in self._blocks[:-1])

    @property
    def hidden_activations(self) -> set[str]:
        return {(*block.activations, "linear")[0] for block in self._blocks[:-1]}

    @property
    def hidden_dropout(self) -> tuple[float, ...]:
        """The rate of Dropout after each hidden layer; 0 where there is none."""
        return tuple(block.dropout for block in self._blocks[:-1])

    @property
    def output(self) -> Block | None:
        return self._blocks[-1] if self._blocks else None

    @property
    def layers(self) -> list[str]:
        """The kinds of layer, such as "Conv2D", in the order in which they ran."""
        return [layer.kind for layer in self.fit.network.layers]

    @property
    def is_dense(self) -> bool:
        return not self._other_layers

    @property
    def _other_layers(self) -> list[str]:
        kinds = set(self.layers).difference(_PLAIN_LAYERS)
        return sorted(kind for kind in kinds if not kind.endswith(_HARMLESS_ENDINGS))

    @property
    def has_dropout(self) -> bool:
        return any(layer.rate for layer in self.fit.network.layers if "Dropout" in layer.kind)

    @property
    def parameters(self) -> int:
        return self.fit.network.parameters

    @property
    def trainable_parameters(self) -> int:
        return self.fit.network.trainable_parameters

    @property
    def shape(self) -> str:
        """In words, for messages."""
        dense = "-".join(str(block.units) for block in self._blocks)
        return " and ".join([*self._other_layers, f"Dense {dense}" if dense else "no Dense layer"])

    # The training

    @property
    def loss(self) -> str:
        """In lower case without underscores, such as "binarycrossentropy"."""
        return self.fit.loss

    @property
    def optimizer(self) -> str:
        return self.fit.optimizer

    @cached_property
    def history(self) -> dict[str, tuple[float, ...]]:
        names = dict.fromkeys(name for fit in self.fits for name in fit.history)
        return {n: tuple(v for fit in self.fits for v in fit.history.get(n, ())) for n in names}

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
    def epochs(self) -> int:
        """That were really run."""
        return len(self.curve("loss"))

    @property
    def seconds(self) -> float:
        return sum(fit.seconds for fit in self.fits)

    @property
    def start(self) -> str:
        """A fingerprint of the starting weights."""
        return self.fits[0].start or self.fit.end

    @property
    def stops_early(self) -> bool:
        """By Keras's callback watching a validation metric, or by the student's own."""
        if stopping := self.fit.early_stopping:
            return stopping.monitor.startswith("val_") and stopping.monitor in self.history
        return self.fit.finished and self.epochs < self.fit.epochs - self.fits[0].initial_epoch

    @property
    def restores_best(self) -> bool:
        if self.fit.early_stopping and self.fit.early_stopping.restores:
            return True
        losses = self.curve("val_loss")
        saved = [weights for fit in self.fits for weights in fit.checkpoints]
        loaded = {each.weights for each in self.stored if each.how == "load"}.intersection(saved)
        if len(saved) >= self.epochs and losses and losses[-1] > min(losses):
            loaded.discard(self.fit.end)  # a checkpoint of every epoch holds only the last
        if loaded:
            return True
        # A callback of the student's own shows in the weights that the run ended with.
        if self.fit.early_stopping or not (losses and self.validation and self.validation.is_known):
            return False
        return abs(self.validation.loss - min(losses)) < 1e-4

    @property
    def plotted(self) -> list[str]:
        """The names of the curves that were plotted."""
        return [name for name, values in self.history.items() if self.context.shown.plot_of(values)]

    def saved_as(self, suffix: str) -> bool:
        return any(each.how == "save" and each.suffix == suffix for each in self.stored)

    # The rows

    @cached_property
    def trained_ids(self) -> Ids:
        own = [
            fit.train.ids for fit in self.fits if fit.train and fit.train.dataset == self.dataset
        ]
        return np.unique(np.concatenate([NO_ROWS, *own]))

    @property
    def validation_ids(self) -> Ids:
        return self.validation.ids if self.validation else NO_ROWS

    @cached_property
    def validation(self) -> Score | None:
        """The final weights on the validation rows."""
        use = self.fit.validation
        return self.context.score(use, self.site, self.prepared_alike(use.rows)) if use else None

    @cached_property
    def held_out(self) -> Score | None:
        """The validation, or else a scoring afterwards on unused rows of the training split."""
        end = self.data.test_start if self.data else None
        afterwards = (
            score
            for score in reversed(self.scores)
            if score.rows.dataset == self.dataset and len(score.ids) >= _FEWEST_HELD_OUT
            if end
            and score.ids.max() < end
            and share_in(score.ids, self.trained_ids) <= STRAY_SHARE
        )
        return self.validation or next(afterwards, None)

    @cached_property
    def on_test_split(self) -> Score | None:
        """The final weights, scored by the grader on a sample of the data set's own test split.

        A table has none, and gives the rows that were not trained on.
        """
        use = self.fit.test_sample
        return self.context.score(use, self.site) if use else self.test

    @cached_property
    def scores(self) -> list[Score]:  # type: ignore[override]
        loaded = {each.weights for each in self.stored if each.how == "load"}
        return [
            self.context.score(
                each.use,
                each.site,
                # A new model around the same layers may hold the scaling inside it.
                consistent=self.prepared_alike(each.use.rows)
                or not (each.model == self.fit.model or each.use.weights in loaded),
            )
            for each in self.scorings
        ]

    @property
    def predictions(self) -> list[Score]:
        """The scores that gave the student outputs: of `predict` or a call, not of `evaluate`."""
        pairs = zip(self.scores, self.scorings, strict=True)
        return [score for score, scoring in pairs if scoring.how != "evaluate"]
