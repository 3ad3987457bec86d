"""A model's train, test or predict function that also accepts a whole epoch."""

import inspect
from collections.abc import Callable, Hashable
from contextvars import ContextVar
from enum import StrEnum
from functools import cached_property, partial
from typing import Any

import tensorflow as tf
from keras.src.backend.tensorflow.trainer import potentially_ragged_concat

from lessongrader.kernel.adapters.keras.accelerate import fetching, releases
from lessongrader.kernel.adapters.keras.accelerate.epoch import Epoch
from lessongrader.kernel.adapters.keras.accelerate.means import FinalLogs, logs_are_final
from lessongrader.kernel.adapters.keras.accelerate.traces import Fetch, find_trace, graph_of

# Keras builds its iterators, and calls its steps, without saying under which callbacks.
accelerating = ContextVar("accelerating", default=False)


class Kind(StrEnum):
    TRAIN = "train"
    TEST = "test"
    PREDICT = "predict"


_SCORING = ("_compile_loss", "_compile_metrics", "_loss_tracker")
_PARTS = {Kind.TRAIN: ("optimizer", *_SCORING), Kind.TEST: _SCORING, Kind.PREDICT: ()}
_STOP_FLAG = {
    Kind.TRAIN: "stop_training",
    Kind.TEST: "stop_evaluating",
    Kind.PREDICT: "stop_predicting",
}


class Step:
    """Stands in for Keras's function, and hands it whatever has no faster way."""

    def __init__(self, model: Any, kind: Kind, stock: Any) -> None:
        self._model = model
        self._kind = kind
        self._stock = stock
        self._function = self._on_batch = stock
        self._fetches = kind is not Kind.PREDICT and releases.current().traces_the_fetch
        if kind is not Kind.PREDICT:
            inner = inspect.getclosurevars(stock).nonlocals
            self._on_batch = inner["one_step_on_data"].__wrapped__
            self._function = inner["multi_step_on_iterator"] if self._fetches else self._on_batch
        self._traces: dict[Any, Any] = {}
        self._unseen: list[Any] = []  # traces that the inner function may know nothing of

    def __call__(self, data: Any) -> Any:
        if accelerating.get() and isinstance(data, tf.data.Iterator) and not self._fetches:
            return self._run_batch(next(data))
        epoch = data[0] if self._kind is Kind.PREDICT and isinstance(data, list) else data
        if not isinstance(epoch, Epoch):
            if self._fetches and not isinstance(data, tf.data.Iterator):
                self._catch_up()
            return self._stock(data)
        # Keras looks at the flag only after a batch, so one runs even if it is already set.
        limit = 1 if getattr(self._model, _STOP_FLAG[self._kind]) else None
        results = [result for span in epoch.spans(limit) for result in self._run(epoch, span)]
        if self._kind is not Kind.PREDICT:
            return FinalLogs(results[-1]) if self._logs_are_final else results[-1]
        if len(results) == 1:
            return results[0]
        return tf.nest.map_structure(lambda *batches: _concatenate(batches), *results)

    @cached_property
    def _logs_are_final(self) -> bool:
        return logs_are_final(self._model)

    def _run(self, epoch: Epoch, span: range) -> list[Any]:
        """Results for a span of equally sized batches; only predictions are kept for each."""
        results = []
        while (concrete := self._trace_for(epoch, span[0])) is None:
            results.append(self._stock(self._as_stock_takes(epoch, span[0])))
            span = span[1:]
            if not span:
                return results
        graph, captures = graph_of(concrete), concrete.captured_inputs
        if self._kind is not Kind.PREDICT:
            return [graph.run(epoch, span, captures)]
        return results + [graph.run(epoch, range(index, index + 1), captures) for index in span]

    def _run_batch(self, batch: Any) -> Any:
        """A stream can be read only as Keras reads it, so its batches run one by one."""
        columns = tf.nest.flatten(batch)
        if all(isinstance(column, tf.Tensor) for column in columns):
            layout = repr(tf.nest.map_structure(lambda _: 0, batch))
            signature = (layout, *((column.dtype, column._shape_tuple()) for column in columns))
            if (concrete := self._trace(signature, lambda: batch)) is not None:
                return graph_of(concrete).run_batch(columns, concrete.captured_inputs)
        return self._stock([batch])

    def _trace_for(self, epoch: Epoch, index: int) -> Any | None:
        get_batch = partial(epoch.nested, index)
        if not self._fetches:
            return self._trace(epoch.signature(index), get_batch)
        spec = tf.data.IteratorSpec(fetching.batch_spec(epoch))
        return self._trace(repr(spec), get_batch, Fetch(spec, self._on_batch))

    def _as_stock_takes(self, epoch: Epoch, index: int) -> Any:
        if self._fetches:
            return fetching.iterator_over(epoch, range(index, index + 1))
        return [epoch.nested(index)]

    def _catch_up(self) -> None:
        """`train_on_batch` calls the inner function, whose cache a borrowed trace passed by."""
        traces, self._unseen = self._unseen, []
        for concrete in traces:
            (spec,), _ = concrete.structured_input_signature
            self._on_batch.get_concrete_function(spec._element_spec)

    def _trace(
        self, signature: Hashable, get_batch: Callable[[], Any], fetch: Fetch | None = None
    ) -> Any | None:
        # A callback may have recompiled the model to run eagerly.
        if not isinstance(self._function, tf.types.experimental.PolymorphicFunction):
            return None
        if self._on_batch._jit_compile:
            return None
        # Each new trace may change which one serves a batch.
        cache = self._function._function_cache
        if self._traces.get((signature, len(cache))) is None:
            batch = get_batch()
            data = [batch] if self._kind is Kind.PREDICT else batch
            concrete = find_trace(self._model, _PARTS[self._kind], self._function, data, fetch)
            self._unseen += [concrete] if fetch and concrete else []
            self._traces[signature, len(cache)] = concrete
        return self._traces[signature, len(cache)]


def _concatenate(batches: tuple[Any, ...]) -> Any:
    """Keras's own concatenation runs several ops a batch to learn what the shapes already say."""
    if isinstance(batches[0], tf.Tensor):
        shapes = [batch._shape_tuple() for batch in batches]
        if all(shape and shape[1:] == shapes[0][1:] for shape in shapes):
            return tf.concat(batches, axis=0)
    return potentially_ragged_concat(list(batches))
