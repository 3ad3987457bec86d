"""Describes any Keras model by watching a few rows pass through it."""

import math
import random
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import keras
import numpy as np
import xxhash

from lessongrader.evidence.records import Layer, Model, Site
from lessongrader.evidence.scaling import Floats
from lessongrader.kernel.adapters.keras.accelerate import own_ops
from lessongrader.kernel.provenance.strings import as_strings
from lessongrader.kernel.provenance.tracker import as_matrix, length, take
from lessongrader.kernel.recorder import layers as neutral
from lessongrader.kernel.recorder.journal import Journal

_BATCH = 1024
_PREPARING = (
    keras.layers.Normalization,
    keras.layers.BatchNormalization,
    keras.layers.LayerNormalization,
)


def fingerprint(model: Any) -> str:
    return digest(model.weights)


def digest(weights: list[Any]) -> str:
    hashed = xxhash.xxh3_128()
    for weight in weights:
        hashed.update(np.asarray(weight.numpy()).tobytes())
    return hashed.hexdigest()


@contextmanager
def leaving_no_trace(model: Any) -> Iterator[None]:
    """A model may draw random numbers or update statistics even in prediction."""
    variables = [(v, v.numpy()) for v in model.non_trainable_variables if v.shape is not None]
    python, numpy = random.getstate(), np.random.get_state()
    try:
        yield
    finally:
        random.setstate(python)
        np.random.set_state(numpy)
        for variable, value in variables:
            if not np.array_equal(variable.numpy(), value):
                variable.assign(value)


def outputs(model: Any, inputs: Any) -> Floats:
    """What the model gives, by direct calls, so that a patched `predict` plays no part."""
    model = model if as_strings(inputs) else after_tokeniser(model)
    batches = (take(inputs, slice(at, at + _BATCH)) for at in range(0, length(inputs), _BATCH))
    with leaving_no_trace(model):
        return np.concatenate([as_matrix(_call(model, batch)) for batch in batches])


def _tokeniser(model: Any) -> Any:
    layers = getattr(model, "layers", ())
    return next((each for each in layers if isinstance(each, keras.layers.TextVectorization)), None)


def tokens(model: Any, inputs: Any) -> Any:
    if not as_strings(inputs):
        return inputs
    tokeniser = _tokeniser(model)
    return _call(tokeniser, inputs).numpy() if tokeniser else None


def after_tokeniser(model: Any) -> Any:
    """The model from its tokens on. A tokeniser holds tables and code, and cannot be exported."""
    if not (tokeniser := _tokeniser(model)):
        return model
    graph = model._functional if isinstance(model, keras.Sequential) else model
    nodes = (node for level in graph._nodes_by_depth.values() for node in level)
    made = next(node.outputs[0] for node in nodes if node.operation is tokeniser)
    return keras.Model(made, graph.outputs[0], name="after_tokeniser")


def _call(model: Any, inputs: Any) -> Any:
    def tensor(array: Any) -> Any:
        if as_strings(array):
            return keras.ops.convert_to_tensor(array.astype(object), "string")
        is_float = array.dtype.kind in "fO"
        return keras.ops.convert_to_tensor(array.astype(np.float32) if is_float else array)

    with own_ops():
        return model(keras.tree.map_structure(tensor, inputs), training=False)


@dataclass(frozen=True)
class _Pass:
    layer: Any
    given: Any
    made: Any


def _leaves(model: Any) -> list[Any]:
    """Keras's own layers. Lambdas and the student's own are looked through, not at."""
    layers = [
        layer
        for layer in model._flatten_layers(include_self=False)
        if not isinstance(layer, keras.Model | keras.layers.Lambda | keras.layers.InputLayer)
        and _kind(layer) != "Layer"
    ]
    # A recurrent layer's cell, or the projections of attention, are not layers of the network.
    parts = {id(part) for layer in layers for part in layer._flatten_layers(include_self=False)}
    return [layer for layer in layers if id(layer) not in parts]


def _kind(layer: Any) -> str:
    return next(c.__name__ for c in type(layer).__mro__ if c.__module__.startswith("keras."))


def _watch(model: Any, inputs: Any) -> tuple[list[_Pass], Any]:
    passes = []

    def spy(layer: Any, call: Any) -> Any:
        def spying(*args: Any, **kwargs: Any) -> Any:
            made = call(*args, **kwargs)
            passes.append(_Pass(layer, args[0] if args else None, made))
            return made

        return spying

    layers = [layer for layer in _leaves(model) if "call" not in vars(layer)]
    try:
        for layer in layers:
            vars(layer)["call"] = spy(layer, layer.call)
        with leaving_no_trace(model):
            return passes, _call(model, inputs)
    finally:
        for layer in layers:
            vars(layer).pop("call", None)


def _describe(layer: Any, site: Site | None) -> Layer:
    kind = _kind(layer)
    function = getattr(layer, "activation", None)
    activation = getattr(function, "__name__", None) or (function and type(function).__name__)
    if kind in {"ReLU", "LeakyReLU", "PReLU", "ELU", "Softmax"}:
        activation = kind
    if kind == "ReLU" and layer.negative_slope:
        activation = "leaky_relu"
    units = getattr(layer, "units", None) or getattr(layer, "filters", None)
    name = activation and activation.lower().removesuffix("_v2")
    kernel = layer.kernel.numpy() if kind.startswith(("Dense", "Conv")) and layer.built else None
    return Layer(
        kind=kind,
        units=units,
        activation=name,
        rate=getattr(layer, "rate", None),
        site=site,
        is_frozen=bool(layer.weights)
        and not (layer.trainable_weights or isinstance(layer, _PREPARING)),
        has_equal_units=kernel is not None and neutral.has_equal_units(kernel),
    )


def _between(before: Any, after: Any) -> Layer | None:
    if before is after or not all(map(keras.ops.is_tensor, (before, after))):
        return None
    return neutral.activation_between(as_matrix(before), as_matrix(after))


def _width(made: Any) -> int:
    return math.prod(keras.tree.flatten(made)[0].shape[1:])


def describe(model: Any, inputs: Any, journal: Journal) -> tuple[Model, Floats | None]:
    try:
        passes, output = _watch(model, inputs)
    except Exception:  # noqa: BLE001 - the model rejects its input, as it did in the student's fit
        declared = [_describe(layer, journal.origin(layer)) for layer in _leaves(model)]
        return Model(framework="keras", layers=declared), None
    learning = [
        index
        for index, each in enumerate(passes)
        if each.layer.weights and not isinstance(each.layer, _PREPARING)
    ]
    found: list[Layer | None] = []
    followers = [*(each.given for each in passes[1:]), output]
    for index, (each, following) in enumerate(zip(passes, followers, strict=False)):
        site = journal.origin(each.layer)
        found.append(_describe(each.layer, site))
        if isinstance(each.layer, keras.layers.Bidirectional):
            found.append(_describe(each.layer.forward_layer, site))
        elif isinstance(each.layer, keras.layers.Wrapper):
            found.append(_describe(each.layer.layer, site))
        if learning and index >= learning[0]:
            found.append(_between(each.made, following))
    layers = list(filter(None, found))
    described = Model(
        framework="keras",
        layers=layers,
        parameters=sum(int(np.prod(weight.shape)) for weight in model.weights),
        trainable_parameters=sum(int(np.prod(w.shape)) for w in model.trainable_weights),
        output=neutral.output_kind(layers, as_matrix(output)),
        outputs=as_matrix(output).shape[1],
        narrowest=min((_width(each.made) for each in passes), default=None),
    )
    return described, as_matrix(passes[learning[0]].given if learning else inputs)
