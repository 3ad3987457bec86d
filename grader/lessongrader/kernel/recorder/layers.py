"""What the values that pass through a network tell of its layers, in any framework."""

from collections.abc import Sequence

import numpy as np
from scipy import special

from lessongrader.evidence.records import Layer, OutputKind
from lessongrader.evidence.scaling import Floats


def activation_between(before: Floats, after: Floats) -> Layer | None:
    """The activation that plain code applied between two layers, if any."""
    if before.shape != after.shape:
        return None
    x = before.astype(np.float64)
    candidates = {
        "linear": x,
        "relu": np.maximum(x, 0),
        "softmax": special.softmax(x, axis=1),
        "log_softmax": special.log_softmax(x, axis=1),
        "sigmoid": special.expit(x),
        "tanh": np.tanh(x),
    }
    fitting = (n for n, made in candidates.items() if np.allclose(made, after, 1e-5, 1e-4, True))
    name = next(fitting, "custom")
    return None if name == "linear" else Layer(kind="Activation", activation=name)


def has_equal_units(kernel: Floats) -> bool:
    """`kernel` has one unit for each position of its last axis."""
    return kernel.shape[-1] > 1 and bool(np.allclose(kernel, kernel[..., :1], 1e-3, 1e-6))


def output_kind(layers: Sequence[Layer], outputs: Floats) -> OutputKind:
    last = next((layer.activation for layer in reversed(layers) if layer.activation), "custom")
    squashes = last == "custom" and ((outputs >= 0) & (outputs <= 1.001)).all()
    return "probabilities" if squashes or last in ("softmax", "sigmoid") else "values"
