"""Patches Keras so that its own loops see an epoch over arrays as a single step.

Keras stays in charge of arguments, callbacks, validation and the progress bar.
"""

import contextlib
import functools
import inspect
from collections.abc import Callable, Iterator
from typing import Any

import tensorflow as tf
from keras import initializers
from keras.src.backend import Variable
from keras.src.backend.common.stateless_scope import in_stateless_scope
from keras.src.backend.tensorflow.optimizer import TFOptimizer
from keras.src.backend.tensorflow.trainer import TFEpochIterator
from keras.src.callbacks.callback_list import CallbackList
from keras.src.metrics.reduction_metrics import Mean
from keras.src.trainers.data_adapters.array_data_adapter import can_convert_arrays
from keras.src.trainers.data_adapters.array_slicing import NumpySliceable
from keras.src.trainers.epoch_iterator import EpochIterator
from keras.src.utils.python_utils import pythonify_logs
from tensorflow.python.framework import constant_op
from tensorflow.python.ops import gen_dataset_ops

from lessongrader.kernel.adapters.keras.accelerate.adam import updating_in_few_ops
from lessongrader.kernel.adapters.keras.accelerate.buffers import casting_once, converting_once
from lessongrader.kernel.adapters.keras.accelerate.eager_updates import updating_in_one_call
from lessongrader.kernel.adapters.keras.accelerate.eligibility import (
    is_plain_runtime,
    may_accelerate,
)
from lessongrader.kernel.adapters.keras.accelerate.epoch import Epoch
from lessongrader.kernel.adapters.keras.accelerate.inheritance import Trainer
from lessongrader.kernel.adapters.keras.accelerate.kernels import bare_kernels
from lessongrader.kernel.adapters.keras.accelerate.maps import mapping_in_place, mapping_in_turn
from lessongrader.kernel.adapters.keras.accelerate.means import FinalLogs, reset_mean
from lessongrader.kernel.adapters.keras.accelerate.steps import Kind, Step, accelerating
from lessongrader.kernel.adapters.keras.accelerate.traces import forget_shared

Method = Callable[..., Any]

_patches = contextlib.ExitStack()
_PLAIN_INITIALIZERS = (
    initializers.Zeros,
    initializers.Ones,
    initializers.GlorotUniform,
    initializers.HeNormal,
)


def install() -> None:
    """Accelerate `fit`, `evaluate`, `predict`, the optimisers and `tf.data`."""
    uninstall()
    _patch(Trainer, "fit", _deciding, Kind.TRAIN, Kind.TEST)
    _patch(Trainer, "evaluate", _deciding, Kind.TEST)
    _patch(Trainer, "predict", _deciding, Kind.PREDICT)
    for kind in Kind:
        _patch(Trainer, f"make_{kind}_function", _making_steps, kind)
    _patch(TFEpochIterator, "__init__", _without_pipeline)
    _patch(TFEpochIterator, "_enumerate_iterator", _in_one_step)
    _patch(CallbackList, "_configure_async_dispatch", _without_threads)
    _patch(Trainer, "_get_metrics_result_or_logs", _trusting_final_logs)
    _patch(Mean, "reset_state", _resetting_directly)
    _patch(Variable, "_initialize_with_initializer", _initializing_directly)
    _patch(Variable, "_initialize", _copying_directly)
    _patch(Variable, "_direct_assign", _copying_directly)
    _patch(Variable, "numpy", _reading_directly)
    _patch(TFOptimizer, "_backend_update_step", updating_in_one_call)
    _patch(TFOptimizer, "_distributed_tf_update_step", updating_in_few_ops)
    _patch(NumpySliceable, "cast", casting_once)
    _patch(constant_op, "convert_to_eager_tensor", converting_once)
    _patch(gen_dataset_ops, "map_dataset", mapping_in_place)
    _patch(gen_dataset_ops, "parallel_map_dataset_v2", mapping_in_turn)


def uninstall() -> None:
    """Restore stock Keras. Models that were accelerated keep working."""
    _patches.close()
    forget_shared()


def _patch(owner: Any, name: str, wrap: Callable[..., Method], *arguments: Any) -> None:
    stock = getattr(owner, name)
    if name in vars(owner):
        _patches.callback(setattr, owner, name, stock)
    else:
        _patches.callback(delattr, owner, name)
    setattr(owner, name, functools.wraps(stock)(wrap(stock, *arguments)))


def _deciding(stock: Method, *kinds: Kind) -> Method:
    position = list(inspect.signature(stock).parameters).index("callbacks") - 1

    def call(self: Any, *args: Any, **kwargs: Any) -> Any:
        if kwargs.get("_use_cached_eval_dataset"):  # Validation: `fit` has decided already.
            return stock(self, *args, **kwargs)
        callbacks = args[position] if len(args) > position else kwargs.get("callbacks")
        token = accelerating.set(may_accelerate(self, kinds, callbacks))
        try:
            return stock(self, *args, **kwargs)
        finally:
            accelerating.reset(token)

    return call


def _making_steps(stock: Method, kind: Kind) -> Method:
    attribute = f"{kind}_function"

    def make(self: Any, force: bool = False) -> Any:
        before = getattr(self, attribute)
        result = stock(self, force)
        if (function := getattr(self, attribute)) is not before:
            setattr(self, attribute, Step(self, kind, function))
        return result

    return make


def _without_pipeline(stock: Method) -> Method:
    def init(self: Any, distribute_strategy: Any = None, *args: Any, **kwargs: Any) -> None:
        self._whole_epoch = None
        # Making an adapter for a generator consumes items, so only arrays may be looked at twice.
        if accelerating.get() and not args and _holds_arrays(kwargs):
            EpochIterator.__init__(self, **kwargs)
            if self.steps_per_epoch is None:
                self._whole_epoch = Epoch.of(self.data_adapter)
        if self._whole_epoch is None:
            stock(self, distribute_strategy, *args, **kwargs)
            self._distributed_dataset = _untuned(self._distributed_dataset)

    return init


def _untuned(dataset: Any) -> Any:
    """The same batches. With one core to tune for, the tuner only makes each pass wait for it."""
    options = tf.data.Options()
    options.autotune.enabled = False
    return dataset.with_options(options) if isinstance(dataset, tf.data.Dataset) else dataset


def _holds_arrays(arguments: dict[str, Any]) -> bool:
    return bool(can_convert_arrays([arguments.get(name) for name in ("x", "y", "sample_weight")]))


def _in_one_step(stock: Method) -> Method:
    def enumerate_iterator(self: Any) -> Iterator[Any]:
        epoch = getattr(self, "_whole_epoch", None)
        steps: Iterator[Any] = (
            stock(self) if epoch is None else iter([(0, epoch.batches - 1, epoch)])
        )
        return steps

    return enumerate_iterator


def _without_threads(stock: Method) -> Method:
    """Keras starts a thread to overlap batch callbacks with the next batch; there is none."""

    def configure(self: Any, callbacks: Any) -> None:
        if not accelerating.get():
            stock(self, callbacks)

    return configure


def _trusting_final_logs(stock: Method) -> Method:
    def result_or_logs(self: Any, logs: Any) -> Any:
        return pythonify_logs(logs) if isinstance(logs, FinalLogs) else stock(self, logs)

    return result_or_logs


def _resetting_directly(stock: Method) -> Method:
    def reset_state(self: Any) -> None:
        if accelerating.get() and tf.executing_eagerly() and not in_stateless_scope():
            reset_mean(self)
        else:
            stock(self)

    return reset_state


def _initializing_directly(stock: Method) -> Method:
    def initialize(self: Any, initializer: Any) -> None:
        plain = type(initializer) in _PLAIN_INITIALIZERS and tf.executing_eagerly()
        with bare_kernels() if plain else contextlib.nullcontext():
            stock(self, initializer)

    return initialize


def _copying_directly(stock: Method) -> Method:
    def copy(self: Any, value: Any) -> None:
        plain = isinstance(value, tf.Tensor) and value.dtype == self.dtype and is_plain_runtime()
        with bare_kernels() if plain else contextlib.nullcontext():
            stock(self, value)

    return copy


def _reading_directly(stock: Method) -> Method:
    """Early stopping copies every weight after each epoch that improves."""

    def numpy(self: Any) -> Any:
        if not is_plain_runtime():
            return stock(self)
        value = self.value
        if not isinstance(value, tf.Variable):
            return stock(self)
        with bare_kernels():
            return tf.raw_ops.ReadVariableOp(resource=value.handle, dtype=value.dtype).numpy()

    return numpy
