"""Finds the trace that stock Keras would run on a batch, tracing as seldom as possible.

Static and unknown batch sizes can round differently, and `tf.function` chooses between them by
what it has seen so far. So every trace goes into the cache of Keras's own `tf.function`, which
does the choosing, for the fast and the stock path alike.
"""

import copy
from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from typing import Any

import keras
import tensorflow as tf
from keras.src.backend import name_scope
from tensorflow.python.eager.polymorphic_function.function_context import make_function_context
from tensorflow.python.eager.polymorphic_function.tracing_compilation import ScopeType
from tensorflow.python.ops.resource_variable_ops import default_variable_creator_v2

from lessongrader.kernel.adapters.keras.accelerate.blueprint import Blueprint, describe
from lessongrader.kernel.adapters.keras.accelerate.fetching import FetchingGraph
from lessongrader.kernel.adapters.keras.accelerate.graphs import Graph
from lessongrader.kernel.adapters.keras.accelerate.loops import is_plain

# Each shared trace keeps its first model alive, so a search over many shapes must not keep all.
_MAX_SHARED = 48


@dataclass(frozen=True)
class _Shared:
    graph: Graph
    slots: list[int]
    """For each capture of the graph, its place among a blueprint's handles."""
    key_once_built: Hashable


@dataclass(frozen=True)
class Fetch:
    """Where the function takes an iterator, and hands its next batch to another `tf.function`."""

    spec: Any  # of the iterator
    step: Any


_shared: dict[Hashable, _Shared] = {}


def forget_shared() -> None:
    _shared.clear()


def find_trace(
    model: Any, parts: tuple[str, ...], function: Any, data: Any, fetch: Fetch | None = None
) -> Any | None:
    """The concrete function for `function(data)`, or None if only a real call can make it.

    `parts` names the compiled attributes of the model that the step uses.
    """
    blueprint, argument = describe(model, parts), fetch.spec if fetch else data
    if blueprint is None:
        # Custom code may build variables from data, which only the first real call supports.
        never_called = function._created_variables is None
        return None if never_called else function.get_concrete_function(argument)

    earlier = len(function._function_cache)
    key = (
        parts,
        blueprint.key,
        repr(fetch.spec if fetch else tf.nest.map_structure(tf.TensorSpec.from_tensor, data)),
        _signatures(function),
        _signatures(fetch.step) if fetch else None,
        bool(function._created_variables),
    )
    if key in _shared:
        _adopt(_shared[key], model, parts, function, data)
    with tf.variable_creator_scope(_create_eagerly):
        concrete = function.get_concrete_function(argument)
    if key not in _shared and len(function._function_cache) > earlier:
        _share(key, concrete, describe(model, parts))
    return concrete


def _signatures(function: Any) -> str:
    return repr([each.structured_input_signature for each in function._function_cache.values()])


def graph_of(concrete: Any) -> Graph:
    """Kept on the concrete function, so that its copies for other models share the loops too."""
    if not hasattr(concrete, "_accelerated_graph"):
        fetches = isinstance(concrete.structured_outputs, tf.experimental.Optional)
        concrete._accelerated_graph = (FetchingGraph if fetches else Graph)(concrete)
    graph: Graph = concrete._accelerated_graph
    return graph


def _create_eagerly(next_creator: Any, **arguments: Any) -> Any:
    """`tf.function` traces twice if it sees a variable made; the second trace is all it runs."""
    if tf.is_symbolic_tensor(arguments["initial_value"]):  # As one of Nadam's is.
        return next_creator(**arguments)
    with tf.init_scope():
        return default_variable_creator_v2(None, **arguments)


def _share(key: Hashable, concrete: Any, built: Blueprint | None) -> None:
    graph = graph_of(concrete)
    if built is None or not is_plain(_nodes_of_step(concrete)):
        return
    places = {id(handle): place for place, handle in enumerate(built.handles)}
    if all(id(capture) in places for capture in concrete.captured_inputs):
        slots = [places[id(capture)] for capture in concrete.captured_inputs]
        _shared[key] = _Shared(graph, slots, built.key)
        if len(_shared) > _MAX_SHARED:
            del _shared[next(iter(_shared))]


def _nodes_of_step(concrete: Any) -> Iterator[Any]:
    """Around a fetch, those of the step that it calls."""
    if not isinstance(graph_of(concrete), FetchingGraph):
        yield from concrete.function_def.node_def
        return
    for called in concrete.graph._functions.values():
        yield from called.cached_definition.node_def


def _adopt(shared: _Shared, model: Any, parts: tuple[str, ...], function: Any, data: Any) -> None:
    """Put another model's trace, bound to this model's variables, in the function's cache."""
    if parts and not _build_compiled_parts(model, parts, data):
        return
    built = describe(model, parts)
    if built is None or built.key != shared.key_once_built:
        return
    concrete = copy.copy(shared.graph.concrete)
    concrete.set_external_captures([built.handles[slot] for slot in shared.slots])
    made_variables = bool(function._created_variables)
    scope = ScopeType.NO_VARIABLE_CREATION if made_variables else ScopeType.VARIABLE_CREATION
    function._function_cache.add(concrete, make_function_context(scope))


def _build_compiled_parts(model: Any, parts: tuple[str, ...], data: Any) -> bool:
    """Build what tracing the step would have built, in its order; False if that is unclear."""
    _, target, _ = keras.utils.unpack_x_y_sample_weight(data)
    if not isinstance(target, tf.Tensor) or len(model.outputs) != 1:
        return False
    network = getattr(model, "_functional", model)
    prediction = network._outputs_struct
    if not isinstance(prediction, keras.KerasTensor):
        return False
    prediction = tf.zeros([size or 1 for size in prediction.shape], prediction.dtype)
    loss, metrics, optimizer = model._compile_loss, model._compile_metrics, model.optimizer
    if loss is not None and not loss.built:
        loss.build(target, prediction)
    if "optimizer" in parts and model.trainable_weights and not optimizer.built:
        with name_scope(optimizer.name, caller=optimizer):
            optimizer.build(model.trainable_weights)
    if metrics is not None and not metrics.built:
        metrics.build(target, prediction)
    return True
