"""Hands a model to the verifier as plain data: a configuration and arrays, or a graph."""

import json
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import keras
import numpy as np
import tensorflow as tf
import xxhash
from tensorflow.python.framework.convert_to_constants import convert_variables_to_constants_v2

from lessongrader.evidence.arrays import DTYPES
from lessongrader.evidence.records import Rows, Snapshot, Use
from lessongrader.evidence.scaling import Floats
from lessongrader.kernel.provenance.tracker import Tracker
from lessongrader.kernel.recorder import anatomy
from lessongrader.kernel.recorder.journal import Journal, Trained

_MOST_BYTES = 96 * 2**20  # of weights in one run; later models are not verified
_TEST_SAMPLE = 2000
_WITNESSES = 4
_TRAINING_ONLY = ("_regularizer", "_constraint", "_initializer", "compile_config", "seed")


class _NotPlainError(Exception):
    """The model holds code of the student's own."""


def fingerprint(model: Any) -> str:
    digest = xxhash.xxh3_128()
    for weight in model.weights:
        digest.update(np.asarray(weight.numpy()).tobytes())
    return digest.hexdigest()


def _plain(config: Any) -> Any:
    """The configuration without what only training needs, if Keras alone can build it."""
    if isinstance(config, list | tuple):
        return [_plain(item) for item in config]
    if not isinstance(config, dict):
        return config
    module = config.get("module", "keras")
    if (
        config.get("class_name") in {"Lambda", "function"}
        or str(module).partition(".")[0] != "keras"
    ):
        raise _NotPlainError
    return {key: _plain(value) for key, value in config.items() if not key.endswith(_TRAINING_ONLY)}


class Exporter:
    def __init__(self, journal: Journal) -> None:
        self._journal = journal
        self._keys: dict[tuple[int, str], str | None] = {}
        self._bytes_left = _MOST_BYTES

    def use(self, model: Any, tracker: Tracker) -> Use | None:
        rows = tracker.rows()
        return self._use(model, rows, tracker.inputs) if rows else None

    def on_test_split(self, model: Any, train: Rows) -> Use | None:
        """Lets checks score a model that the student's own code never scores."""
        data = self._journal.locator.datasets.get(train.dataset or "")
        if not (data and train.scaling):
            return None
        ids = np.arange(data.test_start or 0, len(data.y), dtype=np.int32)
        if data.test_start is None and not len(ids := np.setdiff1d(ids, train.ids)):
            return None
        ids = ids[:: max(1, len(ids) // _TEST_SAMPLE)]
        trained = Trained(model, train, self._journal.locator)
        return self._use(model, train.model_copy(update={"ids": ids}), lambda: trained.inputs(ids))

    def _use(self, model: Any, rows: Rows, get_inputs: Callable[[], Any]) -> Use:
        weights = fingerprint(model)
        state = self._journal.number(model), weights
        if rows.scaling and state not in self._keys:
            few = Trained(model, rows, self._journal.locator).inputs(rows.ids[:_WITNESSES])
            self._keys[state] = self._export(model, weights, few)
        snapshot, claimed = self._keys.get(state), None
        if not (snapshot and rows.scaling) and (inputs := get_inputs()) is not None:
            with anatomy.leaving_no_trace(model):
                claimed = anatomy.outputs(model, inputs)
        return Use(weights=weights, snapshot=snapshot, rows=rows, claimed=claimed)

    def _export(self, model: Any, weights: str, few: Floats) -> str | None:
        for describe in (_as_configuration, _as_graph):
            with suppress(Exception):  # a model with code of the student's own can fail in any way
                with anatomy.leaving_no_trace(model):
                    parts = describe(model, few.shape[1:])
                    witness = few, anatomy.outputs(model, few)
                size = len(parts["graph"]) + sum(array.nbytes for array in parts["arrays"])
                if size > self._bytes_left:
                    return None
                self._bytes_left -= size
                key = xxhash.xxh3_128_hexdigest(
                    f"{weights}{parts['config']}".encode() + parts["graph"]
                )
                self._journal.write(Snapshot(key=key, witness=witness, **parts))
                return key
        return None


def _as_configuration(model: Any, _shape: tuple[int, ...]) -> dict[str, Any]:
    """The quick form, for a model made of Keras's own layers."""
    arrays = tuple(map(np.asarray, model.get_weights()))
    if len(model.inputs) > 1 or any(array.dtype.name not in DTYPES for array in arrays):
        raise _NotPlainError
    config = json.dumps(_plain(keras.saving.serialize_keras_object(model)))
    return {"config": config, "arrays": arrays, "graph": b""}


def _as_graph(model: Any, shape: tuple[int, ...]) -> dict[str, Any]:
    """What a subclassed model or a Lambda computes, as TensorFlow ops with the weights inside."""

    def forward(inputs: Any) -> Any:
        made = keras.tree.flatten(model(inputs, training=False))
        flat = [tf.reshape(tf.cast(part, tf.float32), (tf.shape(inputs)[0], -1)) for part in made]
        return tf.concat(flat, 1)

    spec = tf.TensorSpec((None, *shape), tf.float32, name="inputs")
    traced = tf.function(forward, autograph=False).get_concrete_function(spec)
    frozen = convert_variables_to_constants_v2(traced)
    ends = json.dumps([frozen.inputs[0].name, frozen.outputs[0].name])
    return {"config": ends, "arrays": (), "graph": frozen.graph.as_graph_def().SerializeToString()}
