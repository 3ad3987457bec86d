"""Describes any module, in Keras's terms, by the functions that a few rows pass through.

Every layer of `torch.nn` calls a function, so `nn.ReLU()` and `F.relu(x)` are seen alike.
"""

import sys
import traceback
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch.overrides import TorchFunctionMode

from lessongrader.evidence.records import Layer, Site
from lessongrader.evidence.scaling import Floats
from lessongrader.kernel.adapters.torch.tensors import as_array, borrowed, first_tensor
from lessongrader.kernel.recorder import layers as neutral
from lessongrader.kernel.recorder.journal import Journal

_PRODUCTS = ("linear", "matmul", "__matmul__", "mm", "addmm")
_KINDS = {
    **dict.fromkeys(_PRODUCTS, "Dense"),
    "batch_norm": "BatchNormalization",
    "layer_norm": "LayerNormalization",
    "group_norm": "GroupNormalization",
    "instance_norm": "GroupNormalization",
    "rms_norm": "RMSNormalization",
    "dropout": "Dropout",
    "alpha_dropout": "AlphaDropout",
    "embedding": "Embedding",
    "embedding_bag": "Embedding",
    "flatten": "Flatten",
    "lstm": "LSTM",
    "gru": "GRU",
    "rnn_tanh": "SimpleRNN",
    "rnn_relu": "SimpleRNN",
    "multi_head_attention_forward": "MultiHeadAttention",
    **{
        function.format(axes): kind.format(axes)
        for axes in (1, 2, 3)
        for function, kind in {
            "conv{}d": "Conv{}D",
            "conv_transpose{}d": "Conv{}DTranspose",
            "dropout{}d": "SpatialDropout{}D",
            "max_pool{}d": "MaxPooling{}D",
            "avg_pool{}d": "AveragePooling{}D",
            "adaptive_max_pool{}d": "GlobalMaxPooling{}D",
            "adaptive_avg_pool{}d": "GlobalAveragePooling{}D",
        }.items()
    },
}
_ACTIVATIONS = (
    *("relu", "relu6", "leaky_relu", "prelu", "elu", "selu", "celu", "gelu", "silu", "mish"),
    *("sigmoid", "tanh", "softplus", "softmax", "log_softmax"),
)


@dataclass
class Call:
    layer: Layer
    given: Floats
    made: Floats
    learns: bool  # it has weights, and does more than normalise


def _matrix(tensor: Any) -> Floats:
    return np.atleast_2d(as_array(tensor.float().flatten(min(1, tensor.ndim - 1))))


class _Watcher(TorchFunctionMode):  # type: ignore[misc]
    def __init__(self, model: Any, journal: Journal) -> None:
        super().__init__()
        self.calls: list[Call] = []
        self._journal = journal
        self._weights = set(map(id, model.parameters()))

    def __torch_function__(
        self, function: Any, _types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        name, kwargs = getattr(function, "__name__", ""), kwargs or {}
        name = name if name.startswith("__") else name.removesuffix("_")
        tensors = list(filter(torch.is_tensor, (*args, *kwargs.values())))
        weights = [each for each in tensors if self._weights & {id(each), id(each._base)}]
        rows = next((each for each in tensors if not any(each is w for w in weights)), None)
        is_layer = name in _ACTIVATIONS or (name in _KINDS and (weights or name not in _PRODUCTS))
        is_bias = name == "add" and weights and self.calls
        if rows is None or not (is_layer or is_bias):
            return function(*args, **kwargs)
        given = _matrix(rows)
        result = function(*args, **kwargs)
        output = first_tensor(result)
        if is_bias:
            self.calls[-1].made = _matrix(output)
            return result
        layer = self._layer(name, weights, output, args, kwargs)
        if name.endswith("softmax") and _is_over_batch(rows, output):
            layer["activation"] = f"{name} over the batch"
        learns = name not in ("flatten", *_ACTIVATIONS) and "Normalization" not in layer["kind"]
        learns = learns and not any(word in layer["kind"] for word in ("Dropout", "Pooling"))
        self.calls.append(Call(Layer(site=self._site(), **layer), given, _matrix(output), learns))
        return result

    def _layer(
        self, name: str, weights: list[Any], output: Any, args: Any, kwargs: Any
    ) -> dict[str, Any]:
        if name in _ACTIVATIONS:
            return {"kind": "Activation", "activation": name}
        layer: dict[str, Any] = {"kind": (kind := _KINDS[name])}
        if "Dropout" in kind:
            given = dict(zip(("input", "p", "train"), args, strict=False)) | kwargs
            layer["rate"] = given["p"] if given.get("training", given.get("train")) else 0
        elif kind.startswith(("Dense", "Conv")):
            layer["units"] = output.shape[-1 if kind == "Dense" else 1]
            for kernel in [each for each in weights if each.ndim > 1][:1]:
                by_unit = kernel.movedim(0, -1) if name.startswith(("linear", "conv")) else kernel
                layer["has_equal_units"] = neutral.has_equal_units(as_array(by_unit))
            layer["is_frozen"] = bool(weights) and not any(w.requires_grad for w in weights)
        elif kind in ("LSTM", "GRU", "SimpleRNN"):
            layer["units"] = output.shape[-1]
        return layer

    def _site(self) -> Site | None:
        """Where the layer was made; for a function, where it is called."""
        for frame, _ in traceback.walk_stack(sys._getframe()):
            if self._journal.is_students(frame.f_code.co_filename):
                return self._journal.site().model_copy(update={"callers": (), "functions": ()})
            if isinstance(module := frame.f_locals.get("self"), torch.nn.Module):
                return self._journal.origin(module)
        return None


def _is_over_batch(given: Any, made: Any) -> bool:
    if given.ndim != 2 or len(given) < 2:
        return False
    across = neutral.activation_between(as_array(given).T, as_array(made).T)
    within = neutral.activation_between(as_array(given), as_array(made))
    return bool(across and within and within.activation == "custom" != across.activation)


def trace(
    model: Any, run: Callable[[Any], Any], inputs: Any, journal: Journal, training: bool
) -> tuple[list[Call], Floats]:
    """The calls that `run` makes of the model, and its outputs."""
    with borrowed(model, training), _Watcher(model, journal) as watcher:
        output = run(inputs.clone())
    return watcher.calls, _matrix(first_tensor(output))


def layers(calls: list[Call], outputs: Floats) -> Iterator[Layer]:
    """With the activations that plain arithmetic applied between the calls."""
    has_begun = False
    for call, following in zip(calls, [*(each.given for each in calls[1:]), outputs], strict=False):
        yield call.layer
        has_begun = has_begun or call.learns
        if has_begun and (between := neutral.activation_between(call.made, following)):
            yield between


def declared(model: Any, journal: Journal) -> Iterator[Layer]:
    """For a model that cannot be run: its layers with weights, in the order of their making."""
    for module in model.modules():
        if any(True for _ in module.parameters(recurse=False)):
            kind = "Dense" if isinstance(module, torch.nn.Linear) else type(module).__name__
            units = getattr(module, "out_features", None)
            yield Layer(kind=kind, units=units, site=journal.origin(module))
