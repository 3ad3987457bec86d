"""Decides whether anyone could tell a whole epoch in one step from Keras's step per batch."""

import functools
from typing import Any

import keras
import tensorflow as tf
from tensorflow.python.eager import context

from lessongrader.kernel.adapters.keras.accelerate.inheritance import Trainer, inherits
from lessongrader.kernel.adapters.keras.accelerate.steps import Kind, Step

_BATCH_HOOKS = [
    f"on_{phase}batch_{edge}"
    for phase in ("", "train_", "test_", "predict_")
    for edge in ("begin", "end")
]
# These define batch hooks that are idle unless `save_freq` counts batches.
_SAVERS = (keras.callbacks.ModelCheckpoint, keras.callbacks.BackupAndRestore)


def may_accelerate(model: Any, kinds: tuple[Kind, ...], callbacks: Any) -> bool:
    """Whether a call that runs these kinds of step, under these callbacks, may skip batches."""
    return (
        is_plain_runtime()
        and model._distribute_strategy is None
        and not model.run_eagerly
        and not model.jit_compile
        and model.steps_per_execution == 1
        and all(_stock_step(model, kind) for kind in kinds)
        and _blind_to_batches(callbacks)
    )


def is_plain_runtime() -> bool:
    return bool(
        tf.executing_eagerly()
        and not tf.config.functions_run_eagerly()
        and not tf.distribute.has_strategy()
        and keras.distribution.distribution() is None
        and not context.context().device_name
        and _cpu_only()
    )


@functools.cache
def _cpu_only() -> bool:
    return all(device.device_type == "CPU" for device in tf.config.list_physical_devices())


def _stock_step(model: Any, kind: Kind) -> bool:
    function = getattr(model, f"{kind}_function")
    return (
        (function is None or isinstance(function, Step))
        and inherits(model, f"{kind}_step", Trainer)
        and inherits(model, f"make_{kind}_function", Trainer)
    )


def _blind_to_batches(callbacks: Any) -> bool:
    if type(callbacks) is keras.callbacks.CallbackList:
        callbacks = callbacks.callbacks
    if callbacks is None:
        return True
    listed = callbacks if isinstance(callbacks, list | tuple) else [callbacks]
    return all(_ignores_batches(callback) for callback in listed)


def _ignores_batches(callback: Any) -> bool:
    owner = keras.callbacks.Callback
    if type(callback) is keras.callbacks.ProgbarLogger or (
        type(callback) in _SAVERS and callback.save_freq == "epoch"
    ):
        owner = type(callback)
    return all(inherits(callback, hook, owner) for hook in _BATCH_HOOKS)
