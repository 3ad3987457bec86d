"""Rebuilds exported models and runs them on the course's own copy of the data."""

import json
from collections import defaultdict
from contextlib import suppress
from typing import Any, BinaryIO

import keras
import numpy as np

from lessongrader.course.datasets import DataSets
from lessongrader.evidence.records import Use
from lessongrader.evidence.scaling import Floats
from lessongrader.run.protocol import Recomputed, Verification

_BATCH = 1024


def recompute(request: Verification, datasets: DataSets, out: BinaryIO) -> None:
    """Writes the outputs of each task that can be done. The judge treats the rest as unknown."""
    by_snapshot: dict[str | None, dict[str, Use]] = defaultdict(dict)
    for key, use in request.tasks.items():
        by_snapshot[use.snapshot][key] = use
    built: dict[str, Any] = {}
    for name, snapshot in request.snapshots.items():
        with suppress(Exception):  # the configuration is the student's, and can be anything
            if tasks := by_snapshot[name]:
                model = _rebuild(snapshot.config, built)
                model.set_weights(snapshot.arrays)
                for key, use in tasks.items():
                    answer = Recomputed(key=key, outputs=_outputs(model, use, datasets))
                    out.write(answer.model_dump_json().encode() + b"\n")
                    out.flush()


def _rebuild(config: str, built: dict[str, Any]) -> Any:
    """Runs of one architecture differ in their layers' names only, and share one rebuilt model."""
    shape = config
    if (parsed := json.loads(config))["class_name"] == "Sequential":
        unnamed = json.loads(config, object_hook=lambda d: {**d, "name": "", "shared_object_id": 0})
        shape = json.dumps(unnamed)
    if shape not in built:
        built[shape] = keras.saving.deserialize_keras_object(parsed, safe_mode=True)
    return built[shape]


def _outputs(model: Any, use: Use, datasets: DataSets) -> Floats:
    rows, batches = use.rows, []
    assert rows.scaling and rows.dataset
    for start in range(0, len(rows.ids), _BATCH):
        x = rows.scaling.apply(datasets[rows.dataset], rows.ids[start : start + _BATCH])
        made = model(x.astype(np.float32, copy=False).reshape(-1, *rows.shape), training=False)
        parts = [
            np.asarray(part, np.float32).reshape(len(x), -1) for part in keras.tree.flatten(made)
        ]
        batches.append(np.hstack(parts))
    return np.concatenate(batches)
