"""Has `tf.data` apply a plain function in the thread that asks for the element.

Handing each element to another thread takes several times as long as scaling an image.
"""

from collections.abc import Callable
from typing import Any

import tensorflow as tf
from tensorflow.python.ops import gen_dataset_ops

from lessongrader.kernel.adapters.keras.accelerate.loops import is_plain

Op = Callable[..., Any]
_OF_PARALLEL_MAPS = ("num_parallel_calls", "deterministic", "use_unbounded_threadpool")


def mapping_in_place(stock: Op) -> Op:
    def map_dataset(*inputs: Any, f: Any, **attrs: Any) -> Any:
        if is_plain(f.function_def.node_def):
            attrs |= {"use_inter_op_parallelism": False, "force_synchronous": True}
        return stock(*inputs, f=f, **attrs)

    return map_dataset


def mapping_in_turn(stock: Op) -> Op:
    """A function without state gives the same elements however many calls run at once."""

    def parallel_map_dataset(*inputs: Any, f: Any, **attrs: Any) -> Any:
        calls, definition = tf.get_static_value(attrs["num_parallel_calls"]), f.function_def
        is_valid = calls is not None and (calls > 0 or calls == tf.data.AUTOTUNE)
        if not is_valid or definition.signature.is_stateful or not is_plain(definition.node_def):
            return stock(*inputs, f=f, **attrs)
        shared = {name: value for name, value in attrs.items() if name not in _OF_PARALLEL_MAPS}
        return gen_dataset_ops.map_dataset(*inputs, f=f, **shared)

    return parallel_map_dataset
