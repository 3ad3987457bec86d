"""Installs everything that records Keras."""

import inspect
from collections.abc import Callable, Iterable
from functools import wraps
from typing import Any

import keras

from lessongrader.evidence.records import Model
from lessongrader.evidence.scaling import Floats
from lessongrader.kernel.adapters.keras import anatomy, export, preparation, storage
from lessongrader.kernel.adapters.keras.compat import BaseOptimizer
from lessongrader.kernel.adapters.keras.model_methods import Methods
from lessongrader.kernel.adapters.keras.tapes import Tapes
from lessongrader.kernel.recorder.journal import Journal
from lessongrader.kernel.recorder.networks import Networks
from lessongrader.kernel.recorder.own_loops import Loops


class _Keras:
    fingerprint = staticmethod(anatomy.fingerprint)
    outputs = staticmethod(anatomy.outputs)
    tokens = staticmethod(anatomy.tokens)
    export = staticmethod(export.export)

    def __init__(self, journal: Journal) -> None:
        self._journal = journal

    def tensors(self, model: Any) -> Iterable[Any]:
        return (weight.numpy() for weight in model.weights)

    def trainable(self, model: Any) -> int:
        return len(model.trainable_weights)

    def describe(self, model: Any, inputs: Any) -> tuple[Model, Floats | None]:
        return anatomy.describe(model, inputs, self._journal)


def install(journal: Journal) -> None:
    networks = Networks(journal, _Keras(journal))
    loops = Loops(networks)
    tapes = Tapes(networks, loops)
    tapes.install()
    Methods(networks, loops, tapes).install()
    preparation.install(journal)
    storage.install(networks, loops)
    for owner in (keras.layers.Layer, BaseOptimizer):
        owner.__init__ = _noting_origin(journal, owner.__init__)


def _noting_origin(journal: Journal, original: Callable[..., None]) -> Callable[..., None]:
    @wraps(original)
    def init(self: Any, *args: Any, **kwargs: Any) -> None:
        original(self, *args, **kwargs)
        if not journal.busy:
            journal.note_origin(self)

    vars(init)["__signature__"] = inspect.signature(original)  # Keras reads it for `get_config`
    return init
