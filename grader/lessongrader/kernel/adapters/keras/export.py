"""A model as plain data, a configuration with arrays or else a graph; and back again."""

import json
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from lessongrader.evidence.arrays import DTYPES
from lessongrader.evidence.records import OutputKind, Snapshot
from lessongrader.evidence.scaling import Floats
from lessongrader.kernel.adapters.keras import anatomy
from lessongrader.kernel.adapters.keras.accelerate import own_ops
from lessongrader.kernel.adapters.keras.compat import (
    convert_variables_to_constants_v2,
    op_def_registry,
)
from lessongrader.kernel.provenance.tracker import as_matrix

_TRAINING_ONLY = ("_regularizer", "_constraint", "_initializer", "compile_config", "seed")
_WORTH_TRACING = 1000  # rows in one call
# Runs of one architecture differ in layer names only, and share a model.
_BUILT: dict[str, Any] = {}


class _NotPlainError(Exception):
    """The model holds code of the student's own."""


def export(model: Any, shape: tuple[int, ...]) -> dict[str, Any]:
    model = anatomy.after_tokeniser(model)
    with anatomy.leaving_no_trace(model):
        with suppress(Exception):
            return _as_configuration(model)
        return _as_graph(model, shape)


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


def _as_configuration(model: Any) -> dict[str, Any]:
    """The quick form, for a model made of Keras's own layers."""
    arrays = tuple(map(np.asarray, model.get_weights()))
    if len(model.inputs) > 1 or any(array.dtype.name not in DTYPES for array in arrays):
        raise _NotPlainError
    config = json.dumps(_plain(keras.saving.serialize_keras_object(model)))
    return {"format": "keras", "config": config, "arrays": arrays}


def _as_graph(model: Any, shape: tuple[int, ...]) -> dict[str, Any]:
    """What a subclassed model or a Lambda computes, as TensorFlow ops with the weights inside."""

    def forward(inputs: Any) -> Any:
        made = keras.tree.flatten(model(inputs, training=False))
        flat = [tf.reshape(tf.cast(part, tf.float32), (tf.shape(inputs)[0], -1)) for part in made]
        return tf.concat(flat, 1)

    frozen = convert_variables_to_constants_v2(_traced(forward, shape))
    ends = json.dumps([frozen.inputs[0].name, frozen.outputs[0].name])
    graph = frozen.graph.as_graph_def().SerializeToString()
    return {"format": "graph", "config": ends, "payload": graph}


def rebuild(snapshot: Snapshot) -> Callable[[Floats, OutputKind], Floats]:
    is_graph = snapshot.format == "graph"
    with own_ops():
        model = _from_graph(snapshot) if is_graph else _from_configuration(snapshot)
    forward = partial(model, training=False)
    gains = not is_graph and any(map(_gains_by_tracing, model._flatten_layers()))
    traced = cache(lambda shape: _traced(forward, shape))

    def outputs(x: Floats, _: OutputKind) -> Floats:
        with own_ops():
            call = traced(x.shape[1:]) if gains and len(x) >= _WORTH_TRACING else forward
            return as_matrix(call(tf.constant(x.astype(np.float32, copy=False))))

    return outputs


def _gains_by_tracing(layer: Any) -> bool:
    return isinstance(layer, keras.layers.RNN | keras.layers.Conv2D)


def _traced(forward: Callable[[Any], Any], shape: tuple[int, ...]) -> Any:
    spec = tf.TensorSpec((None, *shape), tf.float32, name="inputs")
    return tf.function(forward, autograph=False).get_concrete_function(spec)


def _from_graph(snapshot: Snapshot) -> Any:
    """Only pure arithmetic is run: an op with state could read, write or call Python."""
    graph = tf.compat.v1.GraphDef.FromString(snapshot.payload)
    nodes = [*graph.node, *(node for each in graph.library.function for node in each.node_def)]
    if any(op_def_registry.get(node.op).is_stateful or "PyFunc" in node.op for node in nodes):
        raise ValueError("the graph is not pure")
    whole = tf.compat.v1.wrap_function(lambda: tf.import_graph_def(graph, name=""), [])
    forward = whole.prune(*map(whole.graph.as_graph_element, json.loads(snapshot.config)))
    return lambda inputs, **_: forward(inputs)


def _from_configuration(snapshot: Snapshot) -> Any:
    architecture = config = snapshot.config
    if (parsed := json.loads(config))["class_name"] == "Sequential":
        unnamed = json.loads(config, object_hook=lambda d: {**d, "name": "", "shared_object_id": 0})
        architecture = json.dumps(unnamed)
    if architecture not in _BUILT:
        _BUILT[architecture] = keras.saving.deserialize_keras_object(parsed, safe_mode=True)
    model = _BUILT[architecture]
    model.set_weights(snapshot.arrays)
    for layer in model._flatten_layers():
        if isinstance(layer, keras.layers.Normalization):
            layer.finalize_state()  # it computes with copies of its weights
    return model
