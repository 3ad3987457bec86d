"""Runs a traced step that fetches its own batch from an iterator, as Keras 3.13 traces it.

The optimiser must see the very function that stock Keras runs. So the fetch is cut out only of
the graph that it has finished with.
"""

from typing import Any

import tensorflow as tf
from tensorflow.core.framework.graph_pb2 import GraphDef
from tensorflow.python.data.ops.dataset_ops import _RestructuredDataset

from lessongrader.kernel.adapters.keras.accelerate.epoch import Epoch, Tensors
from lessongrader.kernel.adapters.keras.accelerate.graphs import Graph
from lessongrader.kernel.adapters.keras.accelerate.loops import in_dependency_order


def batch_spec(epoch: Epoch) -> Any:
    """As Keras's pipeline declares it: the size is unknown if the last batch is smaller."""
    size = None if epoch.remainder else epoch.batch_size
    specs = [tf.TensorSpec((size, *part.shape[1:]), part.dtype) for part in epoch.columns]
    return tf.nest.pack_sequence_as(epoch.structure, specs)


def iterator_over(epoch: Epoch, span: range) -> Any:
    rows, start = epoch.rows_of(span[0])
    stacked = [tf.gather(part, rows[start : start + len(span)]) for part in epoch.columns]
    batches = tf.data.Dataset.from_tensor_slices(tf.nest.pack_sequence_as(epoch.structure, stacked))
    options = tf.data.Options()
    options.autotune.enabled = False
    options.experimental_optimization.apply_default_optimizations = False
    return iter(_RestructuredDataset(batches, batch_spec(epoch)).with_options(options))


class FetchingGraph(Graph):
    def __init__(self, concrete: Any) -> None:
        super().__init__(concrete)
        self._logs = concrete.structured_outputs.element_spec
        self._result_types = [spec.dtype for spec in tf.nest.flatten(self._logs)]

    def _each(self, epoch: Epoch, span: range, captures: Tensors) -> Tensors:
        iterator = iterator_over(epoch, span)
        for _ in span:
            optional = self._call([iterator._iterator_resource], captures)
        results: Tensors = tf.nest.flatten(super()._pack(optional).get_value())
        return results

    def _pack(self, results: Tensors) -> Any:
        return tf.nest.pack_sequence_as(self._logs, results)

    def _on_batches(self, graphs: list[Any]) -> Any | None:
        # The ops that made the iterator have graphs too.
        steps = [graph for graph in graphs if _nodes(graph, "IteratorGetNext")]
        if len(steps) != 1:
            return None
        (graph,) = steps
        fetches, wraps = _nodes(graph, "IteratorGetNext"), _nodes(graph, "OptionalFromValue")
        if len(fetches) != 1 or len(wraps) != 1:
            return None
        (fetch,), (wrap,) = fetches, wraps
        columns = len(fetch.attr["output_types"].list.type)
        renamed = {fetch.name: "fetched0", f"^{fetch.name}": "^fetched0"}
        cut = GraphDef()
        for index in range(columns):
            renamed[f"{fetch.name}:{index}"] = f"fetched{index}"
            cut.node.add(name=f"fetched{index}", op="_Arg").attr["index"].i = index
        logs = [renamed.get(source, source) for source in wrap.input if source[0] != "^"]
        for index, source in enumerate(logs):
            cut.node.add(name=f"log{index}", op="_Retval", input=[source]).attr["index"].i = index
        dropped = {wrap.name}  # and all that follows from it
        for node in in_dependency_order(graph.node):
            if any(source.lstrip("^").partition(":")[0] in dropped for source in node.input):
                dropped.add(node.name)
            if node.name not in dropped and node.name not in (fetch.name, fetch.input[0]):
                cut.node.append(node)
                cut.node[-1].input[:] = [renamed.get(source, source) for source in node.input]
                if node.op == "_Arg":
                    cut.node[-1].attr["index"].i += columns - 1
        return cut


def _nodes(graph: Any, op: str) -> list[Any]:
    return [node for node in graph.node if node.op == op]
