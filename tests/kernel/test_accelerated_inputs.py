"""Arrays and `tf.data` pipelines deliver the same values on the accelerated path."""

import keras
import numpy as np
import pytest
import tensorflow as tf
from keras import layers

from lessongrader.kernel.adapters.keras.accelerate import buffers
from tests.kernel.test_accelerate import X, Y, compare, network


def scaled(x, y):
    return tf.sqrt(tf.abs(tf.cast(x, tf.float32)) / 255 * 3 + 1e-3), y


def jittered(x, y):
    return x + tf.random.normal((16,), dtype=x.dtype), y


def branching(x, y):
    return tf.cond(y > 0, lambda: x * 2, lambda: x), y


def rows():
    return tf.data.Dataset.from_tensor_slices((X, Y)).shuffle(30)


def map_op(dataset):
    graph = tf.compat.v1.GraphDef.FromString(dataset._as_serialized_graph().numpy())
    (node,) = (node for node in graph.node if "MapDataset" in node.op)
    return node.op, node.attr["use_inter_op_parallelism"].b


@pytest.mark.parametrize(
    ("function", "calls", "expected"),
    [
        (scaled, None, ("MapDataset", False)),
        (scaled, tf.data.AUTOTUNE, ("MapDataset", False)),
        (jittered, None, ("MapDataset", True)),
        (jittered, 1, ("ParallelMapDatasetV2", True)),
        (branching, 2, ("ParallelMapDatasetV2", True)),
    ],
)
def test_a_map_runs_in_place_if_its_function_is_plain(function, calls, expected):
    ops = []

    def code():
        batches = rows().map(function, calls).batch(32)
        ops.append(map_op(batches))
        passes = [list(batches.as_numpy_iterator()) for _ in range(2)]
        return passes, network().fit(batches, epochs=2, shuffle=False, verbose=0)

    compare(code)
    assert ops[-1] == expected


def test_a_random_layer_in_a_map_draws_as_it_would():
    def code():
        noise = layers.GaussianNoise(1)
        noisy = rows().map(lambda x, y: noise(x, training=True))
        return [list(noisy.take(count).as_numpy_iterator()) for count in (5, 100)]

    compare(code)


@pytest.mark.parametrize("dtype", ["float64", "float32", "int64"])
@pytest.mark.parametrize("order", ["C", "F"])
def test_a_large_array_trains_alike_and_stays_the_students_own(dtype, order, monkeypatch):
    monkeypatch.setattr(buffers, "_LARGE", 64)

    def code():
        x, model = (X * 5).astype(dtype, order), network()
        tensor = tf.constant(x)
        spoil = keras.callbacks.LambdaCallback(on_epoch_end=lambda *_: x.fill(0))
        history = model.fit(x, Y, epochs=2, validation_split=0.23, callbacks=[spoil], verbose=0)
        assert np.array_equal(tensor, (X * 5).astype(dtype))
        return model, history

    compare(code)
