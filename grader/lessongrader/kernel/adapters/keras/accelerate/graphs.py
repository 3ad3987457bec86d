"""Runs a traced step: on one batch directly, or on many from a loop inside TensorFlow."""

import contextlib
import functools
from collections.abc import Iterator
from typing import Any

import tensorflow as tf
from tensorflow.core.protobuf.config_pb2 import ConfigProto
from tensorflow.python.eager import context, execute
from tensorflow.python.eager.polymorphic_function.atomic_function import InterpolateRuntimeError

from lessongrader.kernel.adapters.keras.accelerate.epoch import Epoch, Tensors
from lessongrader.kernel.adapters.keras.accelerate.loops import define_loop, is_plain

# Python handles signals only between calls, so a long epoch is cut into several.
_STEPS_PER_CALL = 256


class Graph:
    """A traced step. Variables are arguments, so that models of one shape can share it."""

    def __init__(self, concrete: Any) -> None:
        self.concrete = concrete
        self._result_types = [output.dtype for output in concrete.outputs]
        # By TensorFlow's settings, under each of which it optimises the step anew.
        self._loops: dict[bytes, str | None] = {}

    def run(self, epoch: Epoch, span: range, captures: Tensors) -> Any:
        """Run the step on a span of equally sized batches; return what the last gave."""
        config = current_config()
        if config not in self._loops:
            results = self._call_and_define_loop(epoch, span[:1], captures)
            span = span[1:]
        if (loop := self._loops[config]) is None:
            results = self._each(epoch, span, captures) if span else results
        else:
            for offset in range(0, len(span), _STEPS_PER_CALL):
                results = self._loop(loop, epoch, span[offset:][:_STEPS_PER_CALL], captures)
        return self._pack(results)

    def run_batch(self, batch: Tensors, captures: Tensors) -> Any:
        return self._pack(self._call(batch, captures))

    def _each(self, epoch: Epoch, span: range, captures: Tensors) -> Tensors:
        """One call for each batch."""
        for index in span:
            results = self._call(epoch.batch(index), captures)
        return results

    def _pack(self, results: Tensors) -> Any:
        return self.concrete.function_type.pack_output(results)

    def _on_batches(self, graphs: list[Any]) -> Any | None:
        """Of the graphs that a call optimised, the step: from a batch and captures to the logs."""
        return graphs[0] if len(graphs) == 1 else None

    def _call(self, batch: Tensors, captures: Tensors) -> Tensors:
        """What `tf.function` does in the end, less its matching of arguments to traces."""
        with InterpolateRuntimeError(self.concrete._inference_function):
            inputs, count = [*batch, *captures], len(self.concrete.outputs)
            return run_function(self.concrete.name, count, inputs, current_config())

    def _call_and_define_loop(self, epoch: Epoch, span: range, captures: Tensors) -> Tensors:
        """TensorFlow reveals a graph only as it optimises it, on the first call."""
        context.enable_graph_collection()
        try:
            # A call that failed leaves its graph behind, until any op succeeds.
            tf.raw_ops.Neg(x=_scalar(0))
            context.export_run_metadata()
            results = self._each(epoch, span, captures)
        finally:
            collected = context.export_run_metadata()
            context.disable_graph_collection()
        graphs = [part for made in collected.function_graphs for part in made.partition_graphs]
        loop = None
        numeric = all(dtype.is_numeric for dtype in self._result_types)
        step = self._on_batches(graphs) if numeric else None
        if step is not None and is_plain(step.node):
            loop = define_loop(step, _types(epoch.columns), _types(captures), _types(results))
        self._loops[current_config()] = loop
        return results

    def _loop(self, loop: str, epoch: Epoch, span: range, captures: Tensors) -> Tensors:
        rows, start = epoch.rows_of(span[0])
        inputs = [_scalar(start), _scalar(start + len(span)), rows, *epoch.columns, *captures]
        inputs += [_scalar(0, dtype) for dtype in self._result_types]
        try:
            return run_function(
                loop, len(self._result_types), inputs, unoptimised(current_config())
            )
        except tf.errors.InvalidArgumentError as error:
            failure = error
        # The loop's error names neither the op nor its line. Stock's does, so provoke that.
        with _restoring(captures):
            self._each(epoch, span, captures)
        raise failure


def run_function(name: str | bytes, results: int, inputs: Tensors, config: bytes) -> Tensors:
    attrs = ("executor_type", "", "config_proto", config)
    return execute.quick_execute(name, results, inputs, attrs, context.context()) or []


@contextlib.contextmanager
def _restoring(captures: Tensors) -> Iterator[None]:
    handles = [capture for capture in captures if capture.dtype == tf.resource]
    values = [
        tf.raw_ops.ReadVariableOp(
            resource=handle, dtype=handle._handle_data.shape_and_type[0].dtype
        )
        for handle in handles
    ]
    try:
        yield
    finally:
        for handle, value in zip(handles, values, strict=True):
            tf.raw_ops.AssignVariableOp(resource=handle, value=value)


def _types(tensors: Tensors) -> list[int]:
    return [tensor.dtype.as_datatype_enum for tensor in tensors]


@functools.lru_cache(maxsize=1024)
def _scalar(value: int, dtype: Any = tf.int32) -> Any:
    return tf.constant(value, dtype)


def current_config() -> bytes:
    config: bytes = context.context().function_call_options.config_proto_serialized
    return config


@functools.cache
def unoptimised(config: bytes) -> bytes:
    settings = ConfigProto.FromString(config)
    settings.graph_options.rewrite_options.disable_meta_optimizer = True
    serialized: bytes = settings.SerializeToString()
    return serialized
