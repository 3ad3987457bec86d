"""What the framework-neutral recorder asks of a module."""

import copy
from collections.abc import Iterator
from typing import Any

import numpy as np
import torch
from torch.nn.parameter import is_lazy

from lessongrader.evidence.records import Model, Snapshot
from lessongrader.evidence.scaling import Floats
from lessongrader.kernel.adapters.torch import aten_graph, layer_trace
from lessongrader.kernel.adapters.torch.tensors import as_array, borrowed, digest, first_tensor
from lessongrader.kernel.provenance.tracker import as_matrix
from lessongrader.kernel.recorder.journal import Journal
from lessongrader.kernel.recorder.layers import output_kind

_BATCH = 1024


class PyTorch:
    def __init__(self, journal: Journal) -> None:
        self._journal = journal
        self._calls: dict[int, tuple[Any, tuple[Any, ...], dict[str, Any]]] = {}

    def note_call(self, model: Any, x: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
        """The recorder calls a model as the student last did, but for the rows."""
        self._calls[self._journal.number(model)] = x.dtype, args, kwargs

    def _tensor(self, model: Any, rows: Any) -> Any:
        dtype = self._calls.get(self._journal.number(model), (torch.float32,))[0]
        return torch.tensor(rows).to(next(model.parameters()).device, dtype)

    def _bound(self, model: Any, runner: Any = None) -> Any:
        _, args, kwargs = self._calls.get(self._journal.number(model), (None, (), {}))
        return lambda x: (model if runner is None else runner)(x, *args, **kwargs)

    def fingerprint(self, model: Any) -> str:
        """Without the running statistics, which change when a model scores in training mode."""
        return digest(model.parameters())

    def tensors(self, model: Any) -> Iterator[Any]:
        return (as_array(each) for each in model.parameters() if not is_lazy(each))

    def tokens(self, model: Any, inputs: Any) -> Any:
        return inputs  # a module takes no strings

    def trainable(self, model: Any) -> int:
        return sum(each.requires_grad for each in model.parameters())

    def outputs(self, model: Any, inputs: Any) -> Floats:
        call = self._bound(model)
        with borrowed(model):
            batches = (inputs[at : at + _BATCH] for at in range(0, len(inputs), _BATCH))
            made = [as_array(first_tensor(call(self._tensor(model, each)))) for each in batches]
        return as_matrix(np.concatenate([np.atleast_1d(each) for each in made]))

    def describe(self, model: Any, inputs: Any) -> tuple[Model, Floats | None]:
        """The layers are those of training mode, which the loss saw; the rest is of evaluation."""
        journal, call = self._journal, self._bound(model)
        sizes = {
            "parameters": sum(each.numel() for each in model.parameters()),
            "trainable_parameters": sum(p.numel() for p in model.parameters() if p.requires_grad),
        }
        try:
            few = np.resize(inputs, (max(2, len(inputs)), *inputs.shape[1:]))  # for BatchNorm
            x = self._tensor(model, few)
            layers = list(layer_trace.layers(*layer_trace.trace(model, call, x, journal, True)))
            calls, outputs = layer_trace.trace(model, call, x, journal, False)
        except Exception:  # noqa: BLE001 - such as for a second input, which suits one batch only
            declared = list(layer_trace.declared(model, journal))
            return Model(framework="pytorch", layers=declared, **sizes), None
        output = output_kind(list(layer_trace.layers(calls, outputs)), outputs)
        seen = next((each.given for each in calls if each.learns), as_matrix(few))
        return Model(framework="pytorch", layers=layers, output=output, **sizes), seen

    def export(self, model: Any, shape: tuple[int, ...]) -> dict[str, Any]:
        """Raises if the graph gives other rows, in a batch of another size, other outputs."""
        rows = np.random.default_rng(0).uniform(0, 2, (aten_graph.BATCH + 3, *shape))
        traced, tried = np.split(rows.astype(np.float32), [aten_graph.BATCH])
        x = self._tensor(model, traced)
        with borrowed(model):
            on_cpu = model if x.is_cpu else copy.deepcopy(model).cpu()
            fields = aten_graph.export(self._bound(model, on_cpu), x.cpu())
        rebuilt = aten_graph.rebuild(Snapshot(key="", **fields))(tried, "values")
        if not np.allclose(rebuilt, self.outputs(model, tried), 1e-2, 1e-3, equal_nan=True):
            raise ValueError("the model does more than its graph")
        return fields
