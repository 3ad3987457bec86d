"""Runs a traced step: on one batch directly, or on many from a loop inside TensorFlow."""

import functools
from typing import Any

import tensorflow as tf
from tensorflow.core.protobuf.config_pb2 import ConfigProto
from tensorflow.python.eager import context, execute
from tensorflow.python.eager.polymorphic_function.atomic_function import InterpolateRuntimeError

from lessongrader.kernel.accelerate.epoch import Epoch, Tensors
from lessongrader.kernel.accelerate.loops import define_loop, is_plain

# Python handles signals only between calls, so a long epoch is cut into several.
_STEPS_PER_CALL = 256


class Graph:
    """A traced step. Variables are arguments, so that models of one shape can share it."""

    def __init__(self, concrete: Any) -> None:
        self.concrete = concrete
        self._name = concrete.name
        self._results = len(concrete.outputs)
        # Both by TensorFlow's settings, under each of which it optimises the step anew.
        self._optimised: dict[bytes, Any] = {}
        self._loops: dict[bytes, str] = {}

    def call(self, batch: Tensors, captures: Tensors) -> Tensors:
        """What `tf.function` does in the end, less its matching of arguments to traces."""
        return self._execute(self._name, self._results, [*batch, *captures], _config())

    def pack(self, outputs: Tensors) -> Any:
        return self.concrete.function_type.pack_output(outputs)

    def run(self, epoch: Epoch, span: range, captures: Tensors) -> Tensors:
        """Run the step on a span of equally sized batches; return what the last gave."""
        config = _config()
        if config not in self._optimised:
            outputs = self._call_and_keep_graph(epoch.batch(span[0]), captures)
            span = span[1:]
        if len(span) > 1 and self._optimised[config] is not None:
            self._loop(epoch, span[:-1], captures)
            span = span[-1:]
        for index in span:
            outputs = self.call(epoch.batch(index), captures)
        return outputs

    def _call_and_keep_graph(self, batch: Tensors, captures: Tensors) -> Tensors:
        """TensorFlow reveals a graph only as it optimises it, on the first call."""
        context.enable_graph_collection()
        try:
            outputs = self.call(batch, captures)
        finally:
            collected = context.export_run_metadata()
            context.disable_graph_collection()
        graphs = [part for made in collected.function_graphs for part in made.partition_graphs]
        usable = len(graphs) == 1 and is_plain(graphs[0].node)
        self._optimised[_config()] = graphs[0] if usable else None
        return outputs

    def _loop(self, epoch: Epoch, span: range, captures: Tensors) -> None:
        config, data = _config(), [*epoch.columns, *captures]
        if config not in self._loops:
            types = [tensor.dtype.as_datatype_enum for tensor in data]
            self._loops[config] = define_loop(self._optimised[config], len(epoch.columns), types)
        for start in span[::_STEPS_PER_CALL]:
            bounds = _scalar(start), _scalar(min(start + _STEPS_PER_CALL, span.stop))
            inputs = [*bounds, epoch.full_batch_rows, *data]
            self._execute(self._loops[config], 1, inputs, _unoptimised(config))

    def _execute(self, name: str | bytes, results: int, inputs: Tensors, config: bytes) -> Tensors:
        attrs = ("executor_type", "", "config_proto", config)
        with InterpolateRuntimeError(self.concrete._inference_function):
            return execute.quick_execute(name, results, inputs, attrs, context.context()) or []


def _scalar(value: int) -> Any:
    return tf.constant(value, tf.int32)


def _config() -> bytes:
    config: bytes = context.context().function_call_options.config_proto_serialized
    return config


@functools.cache
def _unoptimised(config: bytes) -> bytes:
    settings = ConfigProto.FromString(config)
    settings.graph_options.rewrite_options.disable_meta_optimizer = True
    serialized: bytes = settings.SerializeToString()
    return serialized
