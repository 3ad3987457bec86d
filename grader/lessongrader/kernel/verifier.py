"""Rebuilds exported models and runs them on the course's own copy of the data."""

import json
from collections import defaultdict
from contextlib import suppress
from typing import Any, BinaryIO

import keras
import numpy as np
import tensorflow as tf
from tensorflow.python.framework import op_def_registry

from lessongrader.course.datasets import DataSets
from lessongrader.evidence.records import Snapshot, Use
from lessongrader.evidence.scaling import Floats
from lessongrader.kernel.provenance.tracker import as_matrix
from lessongrader.run.protocol import Recomputed, Verification

_BATCH = 1024


def recompute(request: Verification, datasets: DataSets, out: BinaryIO) -> None:
    """Writes the outputs of each task that can be done. The judge treats the rest as unknown."""
    by_snapshot: dict[str | None, dict[str, Use]] = defaultdict(dict)
    for key, use in request.tasks.items():
        by_snapshot[use.snapshot][key] = use
    built: dict[str, Any] = {}
    for name, snapshot in request.snapshots.items():
        with suppress(Exception):  # the model is the student's, and can be anything
            if by_snapshot[name]:
                model = _from_graph(snapshot) if snapshot.graph else _from_layers(snapshot, built)
                given, made = snapshot.witness
                if not np.allclose(_call(model, given), made, 1e-2, 1e-3, equal_nan=True):
                    continue
            for key, use in by_snapshot[name].items():
                answer = Recomputed(key=key, outputs=_outputs(model, use, datasets))
                out.write(answer.model_dump_json().encode() + b"\n")
                out.flush()


def _from_graph(snapshot: Snapshot) -> Any:
    """Only pure arithmetic is run: an op with state could read, write or call Python."""
    graph = tf.compat.v1.GraphDef.FromString(snapshot.graph)
    nodes = [*graph.node, *(node for each in graph.library.function for node in each.node_def)]
    if any(op_def_registry.get(node.op).is_stateful or "PyFunc" in node.op for node in nodes):
        raise ValueError("the graph is not pure")
    whole = tf.compat.v1.wrap_function(lambda: tf.import_graph_def(graph, name=""), [])
    forward = whole.prune(*map(whole.graph.as_graph_element, json.loads(snapshot.config)))
    return lambda inputs, **_: forward(tf.constant(inputs))


def _from_layers(snapshot: Snapshot, built: dict[str, Any]) -> Any:
    """Runs of one architecture differ in their layers' names only, and share one rebuilt model."""
    shape = config = snapshot.config
    if (parsed := json.loads(config))["class_name"] == "Sequential":
        unnamed = json.loads(config, object_hook=lambda d: {**d, "name": "", "shared_object_id": 0})
        shape = json.dumps(unnamed)
    if shape not in built:
        built[shape] = keras.saving.deserialize_keras_object(parsed, safe_mode=True)
    model = built[shape]
    model.set_weights(snapshot.arrays)
    for layer in model._flatten_layers():
        if isinstance(layer, keras.layers.Normalization):
            layer.finalize_state()  # it computes with copies of its weights
    return model


def _call(model: Any, x: Floats) -> Floats:
    return as_matrix(model(x, training=False))


def _outputs(model: Any, use: Use, datasets: DataSets) -> Floats:
    rows, batches = use.rows, []
    assert rows.scaling and rows.dataset
    for start in range(0, len(rows.ids), _BATCH):
        x = rows.scaling.apply(datasets[rows.dataset], rows.ids[start : start + _BATCH])
        batches.append(_call(model, x.astype(np.float32, copy=False).reshape(-1, *rows.shape)))
    return np.concatenate(batches)
