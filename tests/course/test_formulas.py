"""The formulas that the function exercises take as right, against Keras and finite differences."""

import runpy
from functools import cache
from types import SimpleNamespace

import keras
import numpy as np
import pytest
import tensorflow as tf

from lessongrader.course.catalog import Course


@cache
def loaded(exercise, file):
    path = Course().exercises[exercise].folder / f"{file}.py"
    return SimpleNamespace(**runpy.run_path(str(path)))


def cases(exercise, probe, formula=None):
    """The probe's own inputs, each with what the checks expect of it."""
    right = getattr(loaded(exercise, "checks"), formula or probe)
    inputs = getattr(loaded(exercise, "probes"), f"probe_{probe}").inputs()
    assert inputs
    return [(given, right(**given)) for given in inputs]


def assert_close(found, expected, atol=1e-6):
    np.testing.assert_allclose(found, expected, 1e-4, atol, equal_nan=False)
    assert np.shape(found) == np.shape(expected)


@pytest.mark.parametrize(
    ("probe", "by_keras"),
    [
        ("sigmoid", keras.ops.sigmoid),
        ("tanh", keras.ops.tanh),
        ("relu", keras.ops.relu),
        ("leaky_relu", lambda z: keras.ops.leaky_relu(z, 0.01)),
        (
            "prelu",
            lambda z, a: keras.layers.PReLU(keras.initializers.Constant(a))(z[None])[0],
        ),
        ("elu", keras.ops.elu),
        ("softmax", keras.ops.softmax),
    ],
)
def test_activations_are_those_of_keras(probe, by_keras):
    for given, expected in cases("activations", probe):
        assert_close(by_keras(*given.values()), expected)


def dense(x, w, b, activation=None):
    layer = keras.layers.Dense(1, activation)
    layer.build((1, len(x)))
    layer.set_weights([np.reshape(w, (-1, 1)), np.array([b])])
    return float(layer(np.array([x], float))[0, 0])


def test_neurons_are_dense_layers():
    for given, expected in cases("perceptron", "weighted_sum"):
        assert_close(dense(*given.values()), expected)
    for given, expected in cases("perceptron", "perceptron"):
        assert (dense(*given.values()) >= 0) == expected
    for given, expected in cases("neuron", "neuron"):
        assert_close(dense(*given.values(), "sigmoid"), expected)
    walk = loaded("neuron", "checks")
    outputs = [walk.neuron(day, walk.WEIGHTS, walk.BIAS) for day in walk.MISPRINTS]
    assert np.round(outputs, 4).tolist() == [0.7503, 0.8022]


def test_cost_is_a_multiple_of_the_mean_squared_error():
    for given, expected in cases("backpropagation", "batch_cost"):
        P, Y = given.values()
        assert_close(keras.losses.MeanSquaredError()(Y, P) * Y.shape[1] / 2, expected)


def test_gradients_agree_with_finite_differences():
    def cost(X, Y, W1, b1, W2, b2):
        return loaded("backpropagation", "checks").batch_cost(np.tanh(X @ W1 + b1) @ W2 + b2, Y)

    for given, expected in cases("backpropagation", "gradients"):
        for name in ("W1", "b1", "W2", "b2"):
            nudges = 1e-5 * np.eye(given[name].size).reshape(-1, *given[name].shape)
            up, down = (
                np.array([cost(**given | {name: given[name] + sign * nudge}) for nudge in nudges])
                for sign in (1, -1)
            )
            assert_close(((up - down) / 2e-5).reshape(given[name].shape), expected[f"d{name}"])


@pytest.mark.parametrize(
    ("name", "optimizer"),
    [
        ("sgd", lambda a: keras.optimizers.SGD(a.lr)),
        ("momentum", lambda a: keras.optimizers.SGD(a.lr, a.beta)),
        ("adagrad", lambda a: keras.optimizers.Adagrad(a.lr, epsilon=a.eps)),
        ("rmsprop", lambda a: keras.optimizers.RMSprop(a.lr, a.rho, epsilon=a.eps)),
        ("adam", lambda a: keras.optimizers.Adam(a.lr, a.beta1, a.beta2, a.eps)),
    ],
)
def test_optimisers_step_as_those_of_keras(name, optimizer):
    for given, expected in cases("optimizers", name, f"{name}_step"):
        weights, theirs = (
            keras.Variable(given["w"], dtype="float32"),
            optimizer(SimpleNamespace(**given)),
        )
        theirs.build([weights])
        theirs.iterations.assign(given.get("t", 1) - 1)
        memory = dict(
            zip([key for key in given if key in "vms"], theirs.variables[2:], strict=True)
        )
        for key, variable in memory.items():
            variable.assign(given[key])
        theirs.apply([tf.constant(given["g"], "float32")], [weights])
        for key, value in (expected if memory else {"w": expected}).items():
            assert_close((memory | {"w": weights})[key].numpy(), value, atol=1e-5)


def test_gradient_norms_agree_with_gradient_tape():
    for given, expected in cases("gradient-flow", "gradient_norms"):
        weights, h = [tf.Variable(W) for W in given["weights"]], given["x"][None]
        with tf.GradientTape() as tape:
            for W in weights:
                h = getattr(tf.nn, given["activation"])(tf.matmul(h, W))
        assert expected.all()  # a dead network would test nothing
        assert_close([tf.norm(each) for each in tape.gradient(h, weights)], expected, atol=0)


def test_clipping_is_by_the_global_norm():
    for given, expected in cases("gradient-flow", "clip_by_norm"):
        clipped, _ = tf.clip_by_global_norm(*given.values())
        for found, right in zip(clipped, expected, strict=True):
            assert_close(found, right)


def test_initial_deviations_are_those_of_keras():
    room = loaded("gradient-flow", "checks").DEVIATION_ROOM
    for given, expected in cases("gradient-flow", "initial_weights", "deviation"):
        for kind in ("Normal", "Uniform"):
            make = getattr(keras.initializers, given["scheme"].title() + kind)(seed=1)
            assert abs(np.std(make((given["fan_in"], given["fan_out"]))) / expected - 1) < room
