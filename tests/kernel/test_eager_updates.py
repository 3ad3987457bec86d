"""An eager loop's updates give stock Keras's bits when they run as one call."""

import gc
import weakref
from unittest import mock

import keras
import numpy as np
import pytest
import tensorflow as tf
from keras import layers, optimizers

from lessongrader.kernel.adapters.keras.accelerate import eager_updates as updates
from tests.kernel.test_accelerate import X, Y, compare, network, run

STEPS = 8


@pytest.fixture(autouse=True)
def calls(monkeypatch):
    monkeypatch.setattr(updates, "_BEFORE_TRACING", 2)
    monkeypatch.setattr(updates, "run_function", spy := mock.Mock(wraps=updates.run_function))
    return spy


def train(optimizer, model=None, x=X, before=lambda step, model: None):
    model = model or network(layers.Dense(37, "relu"))
    for step in range(STEPS):
        before(step, model)
        with tf.GradientTape() as tape:
            loss = keras.losses.sparse_categorical_crossentropy(Y, model(x, training=True))
        optimizer.apply(tape.gradient(loss, model.trainable_weights), model.trainable_weights)
    return model, [variable.numpy() for variable in optimizer.variables]


class Halved(optimizers.SGD):
    def update_step(self, gradient, variable, learning_rate):
        super().update_step(gradient * float(np.random.random()), variable, learning_rate)


@pytest.mark.parametrize(
    "make",
    [
        *(getattr(optimizers, name) for name in updates._NAMES),
        lambda: optimizers.SGD(optimizers.schedules.CosineDecay(0.1, 6), 0.9, nesterov=True),
        lambda: optimizers.Adam(amsgrad=True, clipnorm=0.5, use_ema=True, weight_decay=0.1),
        lambda: optimizers.RMSprop(centered=True, momentum=0.5),
    ],
)
def test_each_optimiser_gives_the_same_bits(make, calls):
    compare(lambda: train(make()))
    assert calls.call_count == STEPS - 2


def test_moments_too_small_for_a_normal_float_round_alike(calls):
    compare(lambda: train(optimizers.Adam(), x=X * np.logspace(-40, -15, 16)))
    assert calls.called


def test_a_setting_that_changes_between_steps_takes_effect(calls):
    def code():
        optimizer = optimizers.Adam()

        def change(step, _):
            optimizer.learning_rate = 0.01 / (1 + step)
            optimizer.beta_1 = 0.9 if step < 4 else 0.5

        return train(optimizer, before=change)

    compare(code)
    assert calls.call_count == STEPS - 4


def test_a_layer_that_is_frozen_midway_stays_still(calls):
    def freeze(step, model):
        model.layers[0].trainable = step < 4

    compare(lambda: train(optimizers.Adam(), before=freeze))
    assert calls.call_count == STEPS - 4


def test_an_update_of_the_students_own_and_sparse_gradients_are_left_alone(calls):
    def embedded():
        stack = [keras.Input((16,)), layers.Embedding(9, 3), layers.GlobalAveragePooling1D()]
        return train(optimizers.Adam(), keras.Sequential([*stack, layers.Softmax()]), abs(X) // 1)

    compare(lambda: train(Halved()))
    compare(embedded)
    assert not calls.called


def test_a_trace_does_not_keep_its_optimiser_alive(calls):
    def code():
        train(optimizer := optimizers.Adam())
        return weakref.ref(optimizer)

    left = run(code, accelerated=True).observed["result"]
    assert calls.called
    gc.collect()
    assert left() is None
