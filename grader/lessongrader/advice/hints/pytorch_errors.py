"""Advice for PyTorch's commonest exceptions."""

import re

from lessongrader.evidence.records import Raised

# By a pattern of the message, whose groups fill the gaps.
_ADVICE = {
    r"mat1 and mat2 shapes cannot be multiplied \(\d+x(\d+) and (\d+)x": (
        "A Linear layer expects {1} features, but gets {0}. Flatten images first, with "
        "nn.Flatten(), and give each layer as many inputs as the one before has outputs."
    ),
    r"mat1 and mat2 must have the same dtype, but got (\w+) and Float": (
        "The inputs are of type {0}, and the weights are float32. Call .float() on the inputs."
    ),
    r"Target (\d+) is out of bounds": (
        "A label is {0}, which the last layer has no output for. Give it one output for each "
        "class, and number the classes from 0."
    ),
    r"expected (?:scalar type|target dtype to be) Long": (
        "The loss takes class numbers as int64. Call .long() on the labels."
    ),
    r"[Tt]arget size \(torch.Size\(\[\d+\]\)\).*input size \(torch.Size\(\[\d+, 1\]": (
        "The outputs are a column, and the labels are not. Call .unsqueeze(1) on the labels."
    ),
    r"Can't call numpy\(\) on Tensor that requires grad": (
        "Predict under torch.no_grad(), or call .detach() before .numpy()."
    ),
    r"does not require grad and does not have a grad_fn": (
        "The loss is cut off from the weights. Compute it from the model's raw outputs, with no "
        "argmax() or detach(), and outside torch.no_grad()."
    ),
}


def hint(error: Raised, _code: str) -> str:
    matches = ((re.search(pattern, error.message), text) for pattern, text in _ADVICE.items())
    return next((text.format(*found.groups()) for found, text in matches if found), "")
