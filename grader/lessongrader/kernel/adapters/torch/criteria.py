"""PyTorch's losses, as fields of a `Training`."""

from typing import Any

import numpy as np
from scipy import special

from lessongrader.evidence.scaling import Floats

# Functions of `torch.nn.functional`, which the classes of `torch.nn` call, by Keras's names.
NAMES = {
    "cross_entropy": "categoricalcrossentropy",
    "nll_loss": "categoricalcrossentropy",
    "binary_cross_entropy": "binarycrossentropy",
    "binary_cross_entropy_with_logits": "binarycrossentropy",
    "mse_loss": "meansquarederror",
    "l1_loss": "meanabsoluteerror",
    "smooth_l1_loss": "huber",
    "huber_loss": "huber",
    "kl_div": "kldivergence",
    "multi_margin_loss": "categoricalhinge",
}


def describe(function: str, outputs: Floats, given: Floats, targets: Any) -> dict[str, Any]:
    """`given` is what the loss got: the model's `outputs`, or what the student made of them.

    `from_logits` says that a softmax or a sigmoid comes after the model, in the loss or before it.
    """
    name, from_logits, gets_probabilities = NAMES[function], False, False
    outputs, given = (each.reshape(len(given), -1).astype(np.float64) for each in (outputs, given))
    if name == "categoricalcrossentropy" and outputs.shape == given.shape:
        name = "sparse" * (targets.dtype.kind != "f") + name
        gets_probabilities = _are_probabilities(given)
        is_logarithm = _are_probabilities(outputs) and np.allclose(np.exp(given), outputs, 0, 1e-3)
        is_normalised = function == "cross_entropy" or _are_probabilities(np.exp(given))
        from_logits = is_normalised and not is_logarithm
    elif name == "binarycrossentropy":
        is_squashed = outputs.shape == given.shape and np.allclose(special.expit(outputs), given)
        from_logits = function.endswith("logits") or is_squashed
    return {"loss": name, "from_logits": from_logits, "softmax_before_loss": gets_probabilities}


def _are_probabilities(values: Floats) -> bool:
    return values.shape[1] > 1 and values.min() >= 0 and np.allclose(values.sum(axis=1), 1, 0, 1e-2)
