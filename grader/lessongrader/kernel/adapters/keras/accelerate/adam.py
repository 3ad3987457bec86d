"""Traces Adam's update with 9 ops for each weight, where Keras makes 38.

The step size is worked out once, and two of TensorFlow's fused kernels do the rest with the same
operations in the same order. Its fused Adam kernel would not: it takes `1 - beta` in float32.
"""

import functools
from collections.abc import Callable
from typing import Any

import keras
import tensorflow as tf
from keras import ops
from tensorflow.python.ops.control_flow_util import GraphOrParentsInXlaContext
from tensorflow.python.ops.resource_variable_ops import ResourceVariable

from lessongrader.kernel.adapters.keras.accelerate.eligibility import is_plain_runtime
from lessongrader.kernel.adapters.keras.accelerate.kernels import bare_kernels

Update = Callable[[Any, Any, list[tuple[Any, Any]], Any], None]

_STOCK_STEP = keras.optimizers.Adam.update_step


def updating_in_few_ops(stock: Update) -> Update:
    def update(self: Any, strategy: Any, pairs: list[tuple[Any, Any]], rate: Any) -> None:
        if not (_is_traced_for_the_cpu() and _is_plain_adam(self)):
            return stock(self, strategy, pairs, rate)
        stock(self, strategy, [pair for pair in pairs if not _is_dense(*pair)], rate)
        return _update(self, [pair for pair in pairs if _is_dense(*pair)], rate)

    return update


def _update(adam: Any, pairs: list[tuple[Any, Any]], rate: Any) -> None:
    step = ops.cast(adam.iterations + 1, "float32")
    first, second = (ops.power(ops.cast(b, "float32"), step) for b in (adam.beta_1, adam.beta_2))
    size = ops.cast(rate, "float32") * ops.sqrt(1 - second) / (1 - first)
    # The kernel subtracts, so the shares of the new values are negated.
    shares = tf.constant(-(1 - adam.beta_1)), tf.constant(-(1 - adam.beta_2))
    epsilon, raw = tf.constant(adam.epsilon), tf.raw_ops
    for gradient, weight in pairs:
        index = adam._get_variable_index(weight)
        mean, square = adam._momentums[index].value, adam._velocities[index].value
        news = gradient, raw.Square(x=gradient)
        for slot, share, new in zip((mean, square), shares, news, strict=True):
            change = raw.Sub(x=new, y=slot)
            raw.ResourceApplyGradientDescent(var=slot.handle, alpha=share, delta=change)
        raw.ResourceApplyAdagradV2(
            var=weight.handle,
            accum=square.handle,
            lr=size,
            epsilon=epsilon,
            grad=mean,
            update_slots=False,
        )


def _is_traced_for_the_cpu() -> bool:
    if not tf.inside_function() or GraphOrParentsInXlaContext(tf.compat.v1.get_default_graph()):
        return False
    with tf.init_scope():
        return is_plain_runtime() and _rounds_each_operation()


@functools.cache
def _rounds_each_operation() -> bool:
    """A build that fuses multiplying and adding, as those for ARM may, rounds once for both."""
    factor = 1 + 2**-12  # its square does not fit in float32
    with bare_kernels():
        rounded = ResourceVariable([1 + 2**-11] * 35)  # `tf.function` would notice a `tf.Variable`
        tf.raw_ops.ResourceApplyGradientDescent(
            var=rounded.handle, alpha=factor, delta=[factor] * 35
        )
        return not rounded.numpy().any()


def _is_plain_adam(optimizer: Any) -> bool:
    if type(optimizer) not in (keras.optimizers.Adam, keras.optimizers.AdamW):
        return False
    settings = optimizer.beta_1, optimizer.beta_2, optimizer.epsilon
    return (
        getattr(optimizer.update_step, "__func__", None) is _STOCK_STEP
        and optimizer._distribution_strategy is tf.distribute.get_strategy()
        and not optimizer.amsgrad
        and all(type(each) is float and 0 < each < 1 for each in settings)
    )


def _is_dense(gradient: Any, weight: Any) -> bool:
    return (
        isinstance(gradient, tf.Tensor)
        and gradient.dtype == weight.dtype == tf.float32
        and gradient.shape.is_fully_defined()
        and gradient.shape == weight.shape
    )
