"""Networks from one layer to ten, layer sizes, and gradients above and below their limit."""

from itertools import pairwise

import numpy as np

from lessongrader.probes import calls


@calls("gradient_norms")
def probe_gradient_norms(rng):
    for activation, gain in (("sigmoid", 1), ("relu", 2)):
        weights = [np.array([[0.5]]), np.array([[3.0]])]
        yield {"x": np.array([2.0]), "weights": weights, "activation": activation}
        for widths in ((2, 3), (3, 3, 3), (4, 6, 5, 3), (16,) * 11):
            weights = [
                rng.normal(0, np.sqrt(gain / a), (a, b)).round(2) for a, b in pairwise(widths)
            ]
            yield {
                "x": rng.normal(size=widths[0]).round(2),
                "weights": weights,
                "activation": activation,
            }


@calls("initial_weights")
def probe_initial_weights(rng):
    for scheme in ("glorot", "he"):
        for least in ((25, 160), (200, 20)):
            fan_in, fan_out = (size + int(rng.integers(size // 5)) for size in least)
            yield {"fan_in": fan_in, "fan_out": fan_out, "scheme": scheme}


@calls("clip_by_norm")
def probe_clip_by_norm(rng):
    for max_norm in (1.0, 2.5, 40.0):
        yield {"grads": [np.array([3.0, -4.0])], "max_norm": max_norm}
        for shapes in ((1, 2), ((2, 3), 3), ((4, 4), 4, (4, 2), 2)):
            grads = [rng.normal(0, 3, shape).round(1) for shape in shapes]
            yield {"grads": grads, "max_norm": max_norm}
    yield {"grads": [np.array([0.8, 0.1]), np.array([-0.9, 0.2])], "max_norm": 1.0}
    yield {"grads": [np.zeros(3)], "max_norm": 1.0}
