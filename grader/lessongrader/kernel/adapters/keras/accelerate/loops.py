"""Builds a loop over batches around the very graph that TensorFlow's optimiser made of a step.

The optimiser reorders arithmetic, differently when a step is traced inside a loop. So the loop is
assembled from its finished output, and runs with the optimiser off.
"""

import graphlib
import itertools
from collections.abc import Iterable, Iterator
from typing import Any

import tensorflow as tf
from tensorflow.core.framework.attr_value_pb2 import AttrValue
from tensorflow.core.framework.function_pb2 import FunctionDef
from tensorflow.core.framework.node_def_pb2 import NodeDef
from tensorflow.python.eager import context
from tensorflow.python.framework import op_def_registry

_INT32 = tf.int32.as_datatype_enum
_INT64 = tf.int64.as_datatype_enum
_BRANCHING = frozenset(["Switch", "_SwitchN", "Merge", "Enter", "Exit", "NextIteration"])
_serial = itertools.count()


def is_plain(nodes: Iterable[Any]) -> bool:
    """Whether the nodes run in a straight line and keep state in variables only.

    An op such as `tf.random.normal` keeps its own, and a copy of it would replay its stream.
    """
    return all(_is_plain(node) for node in nodes)


def _is_plain(node: Any) -> bool:
    definition = op_def_registry.get(node.op)
    if definition is None or node.op in _BRANCHING:
        return False
    return not any(attr.type.endswith(("func", "func)")) for attr in definition.attr) and (
        not definition.is_stateful
        or node.op in ("_Arg", "_Retval", "Assert", "VariableShape")
        or node.op.endswith("VariableOp")
        or node.op.startswith(("ResourceGather", "ResourceScatter", "ResourceApply"))
    )


def define_loop(step: Any, columns: list[int], captures: list[int], results: list[int]) -> str:
    """Register a function `(start, stop, rows, *columns, *captures, *results)`; return its name.

    For each `i` from start to stop it runs the graph `step` on the rows `rows[i]` of the columns,
    and it returns the last results; those passed in only fill their places. The lists give types.
    """
    name = f"accelerated_loop_{next(_serial)}"
    types = [_INT32, _INT32, _INT64, *columns, *captures, *results]
    loop = _function(name, types, results)
    node = loop.node_def.add(name="loop", op="While", input=_arguments(len(types)))
    node.attr["T"].list.type.extend(types)
    node.attr["cond"].func.name = f"{name}_cond"
    node.attr["body"].func.name = f"{name}_body"
    for part in ("cond", "body"):
        # The default executor's scheduling costs as much as the small ops it schedules.
        node.attr[part].func.attr["_executor"].s = b"SINGLE_THREADED_EXECUTOR"
    loop.control_ret["loop"] = "loop"
    loop.signature.control_output.append("loop")
    for index in range(len(results)):
        loop.ret[f"result{index}"] = f"loop:output:{len(types) - len(results) + index}"

    cond = _function(f"{name}_cond", types, [tf.bool.as_datatype_enum])
    cond.node_def.append(_node("more", "Less", ["arg0", "arg1"], T=_INT32))
    cond.ret["result0"] = "more:z:0"

    for function in (cond, _body(f"{name}_body", step, len(columns), types), loop):
        context.context().add_function_def(function)
    return name


def _body(name: str, step: Any, columns: int, types: list[int]) -> Any:
    body = _function(name, types, types)
    arguments = _arguments(len(types))
    body.node_def.extend(
        [
            _constant("loop/zero", 0),
            _constant("loop/one", 1),
            _node("loop/next", "AddV2", ["arg0", "loop/one:output:0"], T=_INT32),
            _gather("loop/rows", "arg2", _INT64, "arg0", _INT32),
        ]
    )
    inputs = arguments[3:]
    for index in range(columns):
        gather = _gather(
            f"loop/batch{index}", inputs[index], types[3 + index], "loop/rows:output:0", _INT64
        )
        body.node_def.append(gather)
        inputs[index] = f"{gather.name}:output:0"
    nodes, results = _without_repeats(step, inputs)
    body.node_def.extend(nodes)
    carried = arguments[1 : len(arguments) - len(results)]
    for index, result in enumerate(["loop/next:z:0", *carried, *results]):
        body.ret[f"result{index}"] = result
    return body


def _without_repeats(step: Any, inputs: list[str]) -> tuple[list[Any], list[str]]:
    """The step's nodes and results in a function's notation, each distinct computation once.

    TensorFlow never merges reads of a variable, so Adam works out its step size anew for each
    weight. Reads that wait for the same nodes follow the same writes, and so give the same value.
    """
    nodes = []
    results: dict[int, str] = {}
    outputs: dict[str, list[str]] = {}
    survivor: dict[str, str] = {}
    first: dict[bytes, str] = {}
    for original in in_dependency_order(step.node):
        if original.op == "_Arg":
            outputs[original.name] = [inputs[original.attr["index"].i]]
            continue
        node = NodeDef(op=original.op)
        waits = set()
        for source in original.input:
            producer, _, port = source.partition(":")
            if not producer.startswith("^"):
                node.input.append(outputs[producer][int(port or 0)])
            elif producer[1:] in survivor:
                waits.add(f"^{survivor[producer[1:]]}")
        if original.op == "_Retval":
            results[original.attr["index"].i] = node.input[0]
            continue
        node.input.extend(sorted(waits))
        for key, value in original.attr.items():
            # "_kernel" selects oneDNN's kernels, which TensorFlow uses on CPUs with AVX-512.
            if key == "_kernel" or not key.startswith("_"):
                node.attr[key].CopyFrom(value)

        definition = op_def_registry.get(node.op)
        if node.op == "ReadVariableOp" or not definition.is_stateful:
            node.name = first.setdefault(node.SerializeToString(deterministic=True), original.name)
        else:
            node.name = original.name
        survivor[original.name] = node.name
        outputs[original.name] = list(_output_names(node, definition))
        if node.name == original.name:
            nodes.append(node)
    return nodes, [results[index] for index in sorted(results)]


def in_dependency_order(nodes: Any) -> Iterator[Any]:
    by_name = {node.name: node for node in nodes}
    sources = {
        node.name: [source.lstrip("^").partition(":")[0] for source in node.input] for node in nodes
    }
    return (by_name[name] for name in graphlib.TopologicalSorter(sources).static_order())


def _output_names(node: Any, definition: Any) -> Iterator[str]:
    for output in definition.output_arg:
        count = 1
        if output.number_attr:
            count = node.attr[output.number_attr].i
        elif output.type_list_attr:
            count = len(node.attr[output.type_list_attr].list.type)
        yield from (f"{node.name}:{output.name}:{index}" for index in range(count))


def _arguments(count: int) -> list[str]:
    return [f"arg{index}" for index in range(count)]


def _function(name: str, argument_types: list[int], result_types: list[int]) -> Any:
    function = FunctionDef()
    function.signature.name = name
    function.signature.is_stateful = True
    for index, dtype in enumerate(argument_types):
        function.signature.input_arg.add(name=f"arg{index}", type=dtype)
    for index, dtype in enumerate(result_types):
        function.signature.output_arg.add(name=f"result{index}", type=dtype)
    return function


def _node(name: str, op: str, inputs: list[str], **types: int) -> Any:
    attr = {key: AttrValue(type=dtype) for key, dtype in types.items()}
    return NodeDef(name=name, op=op, input=inputs, attr=attr)


def _constant(name: str, value: int) -> Any:
    node = _node(name, "Const", [], dtype=_INT32)
    node.attr["value"].tensor.CopyFrom(tf.make_tensor_proto(value, tf.int32))
    return node


def _gather(name: str, source: str, dtype: int, indices: str, index_type: int) -> Any:
    inputs = [source, indices, "loop/zero:output:0"]
    return _node(name, "GatherV2", inputs, Tparams=dtype, Tindices=index_type, Taxis=_INT32)
