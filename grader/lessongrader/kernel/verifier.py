"""Rebuilds exported models and runs them on the course's own copy of the data."""

import math
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from importlib import import_module
from typing import Any, BinaryIO

import numpy as np

from lessongrader.course.datasets import DataSet, DataSets
from lessongrader.evidence.records import OutputKind, Snapshot, Use
from lessongrader.evidence.scaling import Floats
from lessongrader.kernel.adapters import REBUILDERS
from lessongrader.kernel.provenance.sent_texts import is_made_of_its_texts
from lessongrader.run.verification import Recomputed, Verification

Rebuilt = Callable[[Floats, OutputKind], Floats]  # gives a row of outputs for each input

_BATCH_VALUES = 2**20


def recompute(request: Verification, datasets: DataSets, out: BinaryIO) -> None:
    """Writes the outputs of each task that can be done. The judge treats the rest as unknown."""
    tasks: dict[str | None, list[tuple[str, Use, DataSet, Any]]] = defaultdict(list)
    for key, use in request.tasks.items():
        tasks[use.snapshot].append((key, use, datasets[str(use.rows.dataset)], use.rows.ids))
    for key, use in request.fresh_tasks.items():
        x, y = request.fresh[name := str(use.rows.dataset)]
        tasks[use.snapshot].append((key, use, replace(datasets[name], x=x, y=y), np.arange(len(y))))
    for name, snapshot in request.snapshots.items():
        with suppress(Exception):  # the model is the student's, and can be anything
            if tasks[name] and (model := _rebuild(snapshot)):
                for key, use, data, ids in tasks[name]:
                    sent = use.rows.scaling and use.rows.scaling.sent
                    if sent and not is_made_of_its_texts(sent, data):
                        continue
                    answer = Recomputed(key=key, outputs=_outputs(model, use, data, ids))
                    out.write(answer.model_dump_json().encode() + b"\n")
                    out.flush()


def _rebuild(snapshot: Snapshot) -> Rebuilt | None:
    model: Rebuilt = import_module(REBUILDERS[snapshot.format]).rebuild(snapshot)
    if snapshot.witness is None:
        return model
    given, made = snapshot.witness
    return model if np.allclose(model(given, "values"), made, 1e-2, 1e-3, equal_nan=True) else None


def _outputs(model: Rebuilt, use: Use, data: DataSet, ids: Any) -> Floats:
    scaling, shape = use.rows.scaling, use.rows.shape
    assert scaling
    size = max(1, _BATCH_VALUES // max(256, math.prod(shape)))
    batches = (scaling.as_given(data, ids[at : at + size]) for at in range(0, len(ids), size))
    return np.concatenate([model(x.reshape(-1, *shape), use.output) for x in batches])
