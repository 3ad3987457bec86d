"""Describes a model so exactly that equal descriptions mean equal traces.

The description is a walk over the attributes of Keras's own objects. Whatever the walk does not
know (a custom layer, a lambda, a tensor of adapted statistics) leaves the model without one.
"""

from collections.abc import Hashable, Mapping, Set
from dataclasses import dataclass
from types import FunctionType
from typing import Any

import keras
import numpy as np
from keras.src.models.functional import Functional
from keras.src.ops.node import Node
from keras.src.ops.symbolic_arguments import SymbolicArguments
from keras.src.trainers.compile_utils import CompileLoss

# Names, bookkeeping, and what served only to give variables their first values.
_IRRELEVANT = frozenset(
    """
    _auto_config _call_signature _called _compile_config _compiled_trainable_state
    _distribution_strategy _eval_epoch_iterator _inbound_nodes _initial_epoch _initial_seed
    _loss_ids _losses _nodes _operations_by_depth _outbound_nodes _parent_path _path _tracked
    _tracker _trainable_variables_indices backend build history predict_function
    call_signature_parameters quantize stop_evaluating
    stop_predicting stop_training test_function train_function
    """.split()  # noqa: SIM905
)
_COMPILED = frozenset(
    ["optimizer", "loss", "_compile_loss", "_compile_metrics", "_loss_tracker"],
)
_SCALARS = (type(None), int, float, str, np.number)
_SEQUENCES = (list, tuple)
_NAMED_FREELY = (keras.Layer, keras.Operation, keras.Optimizer, keras.random.SeedGenerator)


@dataclass(frozen=True)
class Blueprint:
    key: Hashable
    handles: list[Any]
    """The variables' handles, in an order that depends on the key alone."""


class _UnknownError(Exception):
    """The walk met something whose effect on a trace it cannot describe."""


def describe(model: Any, parts: tuple[str, ...]) -> Blueprint | None:
    """Describe a built model's layers and the named attributes that `compile` set."""
    network = model._functional if type(model) is keras.Sequential else model
    if type(network) is not Functional:
        return None
    walk = _Walk()
    try:
        key = walk.visit([model, *(getattr(model, part) for part in parts)])
    except (_UnknownError, RecursionError):
        return None
    return Blueprint((key, keras.config.floatx(), keras.config.epsilon()), walk.handles)


class _Walk:
    def __init__(self) -> None:
        self.handles: list[Any] = []
        self._seen: dict[int, int] = {}

    def visit(self, value: Any) -> Hashable:
        if isinstance(value, _SCALARS):
            return repr(value)  # 1, 1.0 and True are equal, yet trace differently.
        if isinstance(value, _SEQUENCES):
            return isinstance(value, tuple), *map(self.visit, value)
        if isinstance(value, Mapping):
            return dict, tuple(map(self.visit, value)), *map(self.visit, value.values())
        if isinstance(value, Set) and all(isinstance(item, str) for item in value):
            return frozenset(value)
        if isinstance(value, FunctionType):
            if not _is_from_keras(value) or "<" in value.__qualname__:
                raise _UnknownError
            return value
        # Numbering objects as they are met captures the wiring, and which layers are shared.
        if id(value) in self._seen:
            return self._seen[id(value)]
        self._seen[id(value)] = len(self._seen)
        kind: Any = type(value)
        return kind, self.visit(self._fields(value))

    def _fields(self, value: Any) -> Any:
        if not _is_from_keras(type(value)) or not hasattr(value, "__dict__"):
            raise _UnknownError
        if isinstance(value, keras.Variable):
            self.handles.append(value.value.handle)
            flags = value.trainable, value._autocast, value.overwrite_with_gradient
            return tuple(value.shape), value.dtype, flags, value.regularizer, value.constraint
        if isinstance(value, keras.KerasTensor):
            mask = getattr(value, "_keras_mask", None)
            return tuple(value.shape), value.dtype, value.sparse, value.ragged, mask
        if isinstance(value, keras.Initializer):
            return None
        if isinstance(value, Node):
            return value.operation, value.arguments, value.outputs
        if isinstance(value, SymbolicArguments):
            return value.args, value.kwargs
        fields = {
            name: field
            for name, field in sorted(vars(value).items())
            if name not in _IRRELEVANT and not name.startswith("_self_")
        }
        if isinstance(value, _NAMED_FREELY):
            fields.pop("name", None)
        if isinstance(value, keras.layers.Dropout):
            del fields["seed"]  # It lives on in the seed generator's variable.
        if isinstance(value, keras.Model):
            fields = {name: field for name, field in fields.items() if name not in _COMPILED}
        if len(fields.get("output_names") or ()) == 1:
            del fields["output_names"]  # Only several outputs give their names to metrics.
        if isinstance(value, CompileLoss) and len(value._flat_losses or ()) == 1:
            fields["_flat_losses"] = value._flat_losses[0]._replace(name=None)
        if isinstance(value, keras.Optimizer):
            # Keyed by the variables' process-wide ids; the order is that of the variables.
            fields["_weight_decay_by_var_key"] = list(
                fields.get("_weight_decay_by_var_key", {}).values()
            )
        return fields


def _is_from_keras(definition: Any) -> bool:
    return str(definition.__module__).startswith("keras.src.")
