"""Runs an optimiser's update in an eager loop as one call, where Keras makes 30 for each weight.

The update is traced, and run with the graph optimiser off: the same kernels on the same values.
"""

import weakref
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import Any

import keras
import tensorflow as tf
from tensorflow.python.eager import record

from lessongrader.kernel.adapters.keras.accelerate.eligibility import is_plain_runtime
from lessongrader.kernel.adapters.keras.accelerate.graphs import (
    current_config,
    run_function,
    unoptimised,
)

Update = Callable[[Any, list[Any], list[Any], Any], None]

_NAMES = ("SGD", "RMSprop", "Adam", "AdamW", "Adamax", "Nadam", "Adagrad", "Adadelta", "Lion")
_UPDATE_STEPS = {kind: kind.update_step for kind in map(vars(keras.optimizers).get, _NAMES) if kind}
_BEFORE_TRACING = 20  # equal updates in a row; a trace costs as much as that many


@dataclass
class _Streak:
    key: Hashable
    length: int = 0
    trace: Any = None


_streaks: weakref.WeakKeyDictionary[Any, _Streak] = weakref.WeakKeyDictionary()


def updating_in_one_call(stock: Update) -> Update:
    def update(self: Any, grads: list[Any], variables: list[Any], rate: Any) -> None:
        if (key := _key(self, grads, variables, rate)) is None:
            return stock(self, grads, variables, rate)
        if self not in _streaks or _streaks[self].key != key:
            _streaks[self] = _Streak(key)
        streak = _streaks[self]
        streak.length += 1
        if streak.length <= _BEFORE_TRACING:
            return stock(self, grads, variables, rate)
        given = [*grads, tf.convert_to_tensor(rate)]
        streak.trace = trace = streak.trace or _traced(stock, self, variables, given)
        run_function(trace.name, 0, [*given, *trace.captured_inputs], unoptimised(current_config()))
        return None

    return update


def _key(optimizer: Any, grads: list[Any], variables: list[Any], rate: Any) -> Hashable | None:
    """Equal where one trace serves. None for all but Keras's own update by dense gradients."""
    if not is_plain_runtime() or record.could_possibly_record():
        return None
    step = getattr(optimizer.update_step, "__func__", None)
    is_dense = all(
        isinstance(grad, tf.Tensor) and grad.shape == variable.shape
        for grad, variable in zip(grads, variables, strict=True)
    )
    if not (is_dense and step and step is _UPDATE_STEPS.get(type(optimizer))):
        return None
    is_local = optimizer._distribution_strategy is tf.distribute.get_strategy()
    if not (is_local and isinstance(rate, tf.Tensor | keras.Variable)):
        return None
    # A setting may be changed between steps. Containers and variables stay the same objects.
    settings = [
        (name, value if isinstance(value, int | float) else _Same(value))
        for name, value in vars(optimizer).items()
    ]
    types = [(each.dtype, tuple(each.shape)) for each in (*grads, rate)]
    return (*settings, *types, *map(_Same, variables))


@dataclass(frozen=True, eq=False)
class _Same:
    """Compares by identity. It keeps its object alive, whose `id` could otherwise be reused."""

    thing: object

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Same) and self.thing is other.thing


def _traced(stock: Update, optimizer: Any, variables: list[Any], given: list[Any]) -> Any:
    def update(*inputs: Any) -> None:
        stock(optimizer, list(inputs[:-1]), variables, inputs[-1])

    function = tf.function(update, autograph=False)
    return function.get_concrete_function(*map(tf.TensorSpec.from_tensor, given))
