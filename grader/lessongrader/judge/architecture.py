"""A network's layers, grouped as tasks speak of them."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from lessongrader.evidence.records import Layer, Site

_PLAIN_LAYERS = ("Dense", "Flatten", "Reshape", "Rescaling", "Identity", "Activation", "Softmax")
_HARMLESS_ENDINGS = ("Dropout", "Normalization", "ReLU", "ELU")


@dataclass(frozen=True)
class Block:
    """A Dense layer with the activations and the Dropout that follow it."""

    units: int
    activations: tuple[str, ...]
    dropout: float = 0
    site: Site | None = field(default=None, compare=False)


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


def other_kinds(layers: Sequence[Layer]) -> list[str]:
    """The kinds of layer that a dense network does not have."""
    kinds = {layer.kind for layer in layers}.difference(_PLAIN_LAYERS)
    return sorted(kind for kind in kinds if not kind.endswith(_HARMLESS_ENDINGS))
