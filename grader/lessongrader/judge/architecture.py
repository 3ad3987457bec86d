"""A network's layers, grouped as tasks speak of them."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import takewhile

from lessongrader.evidence.records import Layer, Model, Site

_PLAIN_LAYERS = ("Dense", "Flatten", "Reshape", "Rescaling", "Identity", "Activation", "Softmax")
_HARMLESS_ENDINGS = ("Dropout", "Normalization", "ReLU", "ELU")
_SQUASHES = ("sigmoid", "softmax", "log_softmax", "custom")


@dataclass(frozen=True)
class Block:
    """A Dense layer with the activations and the Dropout that follow it."""

    units: int
    activations: tuple[str, ...]
    dropout: float = 0
    site: Site | None = field(default=None, compare=False)

    @property
    def first_activation(self) -> str:
        return (*self.activations, "linear")[0]


def blocks(layers: Sequence[Layer]) -> list[Block]:
    found: list[Block] = []
    for layer in layers:
        name = layer.activation
        applied = (name,) if name and name != "linear" else ()
        if layer.kind == "Dense":
            found.append(Block(layer.units or 0, applied, site=layer.site))
        elif found:
            last, rate = found[-1], layer.rate if "Dropout" in layer.kind else 0
            found[-1] = replace(
                last, activations=last.activations + applied, dropout=rate or last.dropout
            )
    return found


def output(model: Model) -> Block | None:
    """The last Dense layer. A network that ends otherwise, as in a sum or a pooled convolution,
    has what it gives for a row, with the activations that come after all else."""
    learning = [each for each in model.layers if each.units or each.kind == "Embedding"]
    if not (learning and model.outputs) or learning[-1].kind == "Dense":
        return next(reversed(blocks(model.layers)), None)
    ending = takewhile(lambda each: each.activation, reversed(model.layers))
    last = [each.activation for each in ending if each.activation in _SQUASHES]
    return Block(model.outputs, tuple(map(str, reversed(last))), site=learning[-1].site)


def other_kinds(layers: Sequence[Layer]) -> list[str]:
    """The kinds of layer that a dense network does not have."""
    kinds = {layer.kind for layer in layers}.difference(_PLAIN_LAYERS)
    return sorted(kind for kind in kinds if not kind.endswith(_HARMLESS_ENDINGS))
