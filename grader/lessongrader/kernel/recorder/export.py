"""Hands a model to the verifier as plain data: a configuration and arrays."""

import json
from collections.abc import Callable
from typing import Any

import keras
import numpy as np
import xxhash

from lessongrader.evidence.arrays import DTYPES
from lessongrader.evidence.records import Rows, Snapshot, Use
from lessongrader.kernel.provenance.tracker import Tracker
from lessongrader.kernel.recorder import anatomy
from lessongrader.kernel.recorder.journal import Journal, Trained

_MOST_BYTES = 96 * 2**20  # of weights in one run; later models are scored on their own outputs
_TEST_SAMPLE = 2000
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
    if config.get("class_name") == "function":
        # tf.nn.relu and its like compute what Keras's activations of the same name do.
        name = str(config["config"]).removesuffix("_v2")
        if str(config["module"]).startswith("tensorflow.") and name in {
            "relu",
            "softmax",
            "sigmoid",
            "tanh",
        }:
            return name
        raise _NotPlainError
    module = config.get("module", "keras")
    if config.get("class_name") == "Lambda" or str(module).partition(".")[0] != "keras":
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
        if not (data and train.scaling) or data.test_start is None:
            return None
        ids = np.arange(data.test_start, len(data.y), dtype=np.int32)
        ids = ids[:: max(1, len(ids) // _TEST_SAMPLE)]
        trained = Trained(model, train, self._journal.locator)
        return self._use(model, train.model_copy(update={"ids": ids}), lambda: trained.inputs(ids))

    def _use(self, model: Any, rows: Rows, get_inputs: Callable[[], Any]) -> Use:
        weights = fingerprint(model)
        state = self._journal.number(model), weights
        if state not in self._keys:
            self._keys[state] = self._export(model, weights)
        snapshot, claimed = self._keys[state], None
        if not (snapshot and rows.scaling) and (inputs := get_inputs()) is not None:
            with anatomy.leaving_no_trace(model):
                claimed = anatomy.outputs(model, inputs)
        return Use(weights=weights, snapshot=snapshot, rows=rows, claimed=claimed)

    def _export(self, model: Any, weights: str) -> str | None:
        try:
            if len(model.inputs) > 1:
                return None
            config = json.dumps(_plain(keras.saving.serialize_keras_object(model)))
        except Exception:  # noqa: BLE001 - a subclassed model can fail here in any way
            return None
        arrays = tuple(map(np.asarray, model.get_weights()))
        size = sum(array.nbytes for array in arrays)
        if size > self._bytes_left or any(array.dtype.name not in DTYPES for array in arrays):
            return None
        self._bytes_left -= size
        key = xxhash.xxh3_128_hexdigest(f"{weights}{config}".encode())
        self._journal.write(Snapshot(key=key, config=config, arrays=arrays))
        return key
