"""Batches with no 0 in them, large enough for a share to be measured."""

import numpy as np

from lessongrader.probes import calls

RATES = (0.0, 0.3, 0.5, 0.5, 0.8, 0.04, 0.95)  # one of them twice, to see two masks


def batch(rng, *shape):
    return (rng.choice([-1, 1], shape) * rng.uniform(0.5, 3, shape)).round(1)


@calls("dropout")
def probe_training(rng):
    x = batch(rng, 50, 80)
    return ({"x": x.copy(), "rate": rate, "training": True} for rate in RATES)


@calls("dropout")
def probe_prediction(rng):
    yield {"x": np.array([[1.0, 2.0, 3.0]]), "rate": 0.5, "training": False}
    for rate in RATES:
        yield {"x": batch(rng, 4, 10), "rate": rate, "training": False}
