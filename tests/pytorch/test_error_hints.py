"""Each hint answers the message that PyTorch really gives."""

import pytest

from lessongrader.advice.hints import hint
from lessongrader.evidence.records import Raised

SETUP = """
import torch
from torch import nn
F, layer, x, y = nn.functional, nn.Linear(4, 3), torch.ones(2, 4), torch.tensor([0, 1])
"""


@pytest.mark.parametrize(
    ("code", "advice"),
    [
        ("layer(torch.ones(2, 7))", "expects 4 features, but gets 7"),
        ("layer(x.double())", "of type Double"),
        ("F.cross_entropy(layer(x), y * 9)", "A label is 9"),
        ("F.cross_entropy(layer(x), y.int())", ".long()"),
        ("F.binary_cross_entropy_with_logits(layer(x)[:, :1], y.float())", ".unsqueeze(1)"),
        ("layer(x).numpy()", ".detach()"),
        ("layer(x).argmax(1).float().sum().backward()", "cut off"),
    ],
)
def test_a_common_error_gets_its_advice(code, advice):
    with pytest.raises((RuntimeError, IndexError, ValueError)) as caught:
        exec(SETUP + code, {})
    assert advice in hint(Raised(error=caught.typename, message=str(caught.value)), code)
