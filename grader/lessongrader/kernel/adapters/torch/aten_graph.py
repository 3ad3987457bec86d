"""A module as plain data, the ATen operators that it runs with their constants; and back again.

The graph is a JSON list of calls. A tensor in it is a number: 0 is the input, and then come the
constants and the results, in the order in which they first appear.
"""

import json
from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

from lessongrader.evidence.arrays import DTYPES
from lessongrader.evidence.records import OutputKind, Snapshot
from lessongrader.evidence.scaling import Floats
from lessongrader.kernel.adapters.torch.tensors import as_array, first_tensor

BATCH = 32  # sizes are constants in the graph, so it always runs on this many rows

# Arithmetic on tensors alone, also in place. None draws random numbers, touches a file, calls
# Python, or hands a value to Python, which could branch on it.
_PURE = frozenset(
    """
    _adaptive_avg_pool2d _adaptive_avg_pool3d _log_softmax _native_batch_norm_legit_no_training
    _native_multi_head_attention _prelu_kernel _safe_softmax
    _scaled_dot_product_flash_attention_for_cpu _softmax _to_copy _transformer_encoder_layer_fwd
    _unsafe_view _weight_norm_interface abs adaptive_max_pool2d add addcmul addmm alias amax amin
    arange argmax as_strided avg_pool2d avg_pool3d baddbmm bitwise_and bitwise_not bitwise_or bmm
    cat celu clamp clamp_max clamp_min clone constant_pad_nd convolution copy cos cumsum detach div
    elu embedding empty empty_like eq erf exp expand fill flip full full_like gather ge gelu glu gt
    hardsigmoid hardswish hardtanh im2col index index_select le leaky_relu lift_fresh
    linalg_vector_norm log log1p log_sigmoid_forward logsumexp lt masked_fill max
    max_pool2d_with_indices max_pool3d_with_indices maximum mean min minimum mish mkldnn_rnn_layer
    mm mul mv native_batch_norm native_group_norm native_layer_norm ne neg new_ones new_zeros ones
    ones_like permute pow reciprocal reflection_pad2d relu repeat replication_pad2d roll rsqrt rsub
    scalar_tensor select sigmoid silu sin slice softplus split split_with_sizes sqrt squeeze stack
    std sub sum t tanh threshold transpose tril triu unbind unfold unsafe_split unsqueeze
    upsample_bilinear2d upsample_nearest2d var view where zero zeros zeros_like
    """.split()  # noqa: SIM905
)
_SETTINGS = {
    str(each): each
    for each in vars(torch).values()
    if type(each) in (torch.dtype, torch.layout, torch.memory_format)
} | {"cpu": torch.device("cpu")}


class _Tracer(TorchDispatchMode):  # type: ignore[misc]
    def __init__(self, inputs: Any) -> None:
        super().__init__()
        self.calls: list[Any] = []
        self.constants: dict[int, Any] = {}
        self._numbers: dict[int, int] = {}
        self._kept: list[Any] = []  # so that no `id` is used twice
        self._add(inputs)

    def _add(self, tensor: Any) -> int:
        self._numbers[id(tensor)] = len(self._kept)
        self._kept.append(tensor)
        return len(self._kept) - 1

    def encode(self, value: Any) -> Any:
        if torch.is_tensor(value):
            if id(value) not in self._numbers:
                self.constants[self._add(value)] = value
            return {"tensor": self._numbers[id(value)]}
        if isinstance(value, list | tuple):
            return [self.encode(each) for each in value]
        return value if isinstance(value, int | float | str | None) else {"setting": str(value)}

    def __torch_dispatch__(
        self, operator: Any, _types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        named = {name: self.encode(value) for name, value in (kwargs or {}).items()}
        call = [str(operator), self.encode(args), named]
        result = operator(*args, **(kwargs or {}))
        self.calls.append([*call, [self._add(each) for each in tree_leaves(result)]])
        return result


def export(model: Any, inputs: Any) -> dict[str, Any]:
    """The fields of a `Snapshot` of what a model on the CPU does to `BATCH` rows."""
    with _Tracer(inputs) as tracer:
        output = first_tensor(model(inputs))
    graph = {
        "shape": list(inputs.shape),
        "dtype": str(inputs.dtype),
        "output": tracer.encode(output),
        "constants": list(tracer.constants),
        "calls": tracer.calls,
    }
    arrays = tuple(map(as_array, tracer.constants.values()))
    if any(array.dtype.name not in DTYPES for array in arrays):
        raise ValueError("a constant cannot be stored")
    return {"format": "aten", "config": json.dumps(graph), "arrays": arrays}


def _operator(full_name: str) -> Any:
    space, name, overload = full_name.split(".")
    if space != "aten" or name.removesuffix("_") not in _PURE:
        raise ValueError(f"{full_name} is not a pure operator")
    packet = getattr(torch.ops.aten, name)
    if overload not in packet.overloads():
        raise ValueError(f"{full_name} is not a pure operator")
    return getattr(packet, overload)


def _decode(value: Any, tensors: dict[int, Any]) -> Any:
    if isinstance(value, dict):
        return tensors[value["tensor"]] if "tensor" in value else _SETTINGS[value["setting"]]
    return [_decode(each, tensors) for each in value] if isinstance(value, list) else value


def rebuild(snapshot: Snapshot) -> Callable[[Floats, OutputKind], Floats]:
    graph = json.loads(snapshot.config)
    calls = [(_operator(name), *rest) for name, *rest in graph["calls"]]
    constants = dict(zip(graph["constants"], map(torch.tensor, snapshot.arrays), strict=True))

    def run(rows: Floats) -> Floats:
        padded = np.resize(rows, graph["shape"])  # by repeating them
        tensors = constants | {0: torch.from_numpy(padded).to(_SETTINGS[graph["dtype"]])}
        for operator, args, kwargs, numbers in calls:
            named = {name: _decode(value, tensors) for name, value in kwargs.items()}
            result = operator(*_decode(args, tensors), **named)
            tensors.update(zip(numbers, tree_leaves(result), strict=True))
        return as_array(_decode(graph["output"], tensors).float()).reshape(BATCH, -1)[: len(rows)]

    def model(x: Floats, _kind: OutputKind) -> Floats:
        with torch.no_grad():
            return np.concatenate([run(x[at : at + BATCH]) for at in range(0, len(x), BATCH)])

    return model
