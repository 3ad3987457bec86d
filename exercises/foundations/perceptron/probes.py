"""Inputs for the perceptron's three functions."""

import numpy as np

from lessongrader.probes import calls


def neurons(rng):
    """Binary fractions, whose sums are exact, so that rounding cannot tip a threshold."""
    for size in (1, 2, 3, 5, 8, 20):
        for total in (-1.25, -0.25, -(2**-12), 0.0, 2**-12, 0.25, 0.75, 2.0):
            x, w = rng.choice(np.r_[-8:0, 1:9], (2, size)) / 4
            yield {"x": x, "w": w, "b": float(total - x @ w)}


@calls("weighted_sum")
def probe_weighted_sum(rng):
    yield from neurons(rng)


@calls("perceptron")
def probe_perceptron(rng):
    yield from neurons(rng)


@calls("gate")
def probe_gate(rng):
    for name in ("and", "or", "nand"):
        yield {"name": name}
