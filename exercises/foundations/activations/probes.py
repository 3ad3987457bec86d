"""Vectors and batches for each activation, of ordinary and of extreme size."""

import numpy as np

from lessongrader.probes import calls


def arrays(rng):
    yield np.array([-2.0, 1.0])
    yield np.array([-0.5, 0.0, 3.0])
    yield np.array([[1.0, 2.0], [0.0, -3.0]])
    yield np.linspace(-4, 4, 33)  # for the chart
    for shape in (5, (1, 4), (2, 3), (4, 4), (6, 10)):
        yield rng.normal(0, 3, shape).round(2)
    yield np.array([-1000.0, 1000.0])
    yield np.array([1000.0, 999.0, 0.0])
    yield np.array([[1000.0, 998.0], [-1000.0, -999.0]])
    yield np.array([-1000.0, 1000.0, 1000.0, 0.0]) + rng.normal(0, 2, 4).round(2)
    yield np.array([[1000.0], [-1000.0], [0.0]]) + rng.normal(0, 2, (3, 3)).round(2)


def plain(rng):
    return ({"z": z} for z in arrays(rng))


def with_alpha(rng):
    return ({"z": z, "alpha": alpha} for alpha in (0.25, 1.0, 1.5) for z in arrays(rng))


@calls("sigmoid")
def probe_sigmoid(rng):
    return plain(rng)


@calls("tanh")
def probe_tanh(rng):
    return plain(rng)


@calls("relu")
def probe_relu(rng):
    return plain(rng)


@calls("leaky_relu")
def probe_leaky_relu(rng):
    return plain(rng)


@calls("prelu")
def probe_prelu(rng):
    return with_alpha(rng)


@calls("elu")
def probe_elu(rng):
    return with_alpha(rng)


@calls("softmax")
def probe_softmax(rng):
    return plain(rng)
