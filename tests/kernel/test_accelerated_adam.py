"""Adam's shortened update gives stock Keras's bits, and is used only where it can."""

from unittest import mock

import keras
import numpy as np
import pytest
import tensorflow as tf
from keras import layers, optimizers

from lessongrader.kernel.adapters.keras.accelerate import adam
from tests.kernel.test_accelerate import X, Y, compare, network


@pytest.fixture
def shortened(monkeypatch):
    """The weights whose update was traced in few ops."""
    monkeypatch.setattr(adam, "_update", spy := mock.Mock(wraps=adam._update))
    if not adam._rounds_each_operation():
        pytest.skip("this build of TensorFlow fuses multiplying and adding")
    return lambda: {weight.name for call in spy.call_args_list for _, weight in call.args[1]}


def fit(optimizer, *hidden, x=X):
    model = network(*hidden, layers.Dense(37, "relu"), optimizer=optimizer)
    return model.fit(x, Y, batch_size=24, epochs=3, verbose=0), model


def own_loop(optimizer, model, x=X, **compiling):
    @tf.function(**compiling)
    def step(x, y):
        with tf.GradientTape() as tape:
            loss = keras.losses.sparse_categorical_crossentropy(y, model(x, training=True))
        optimizer.apply(tape.gradient(loss, model.trainable_weights), model.trainable_weights)

    for _ in range(6):
        step(x, Y)
    return model, [variable.numpy() for variable in optimizer.variables]


SETTINGS = {
    "other betas": lambda: optimizers.Adam(0.05, 0.5, 0.3, 1e-2),
    "schedule": lambda: optimizers.Adam(optimizers.schedules.ExponentialDecay(0.03, 4, 0.7)),
    "constant function": lambda: optimizers.Adam(lambda: 0.02),
    "decay and clipping": lambda: optimizers.AdamW(0.01, 0.1, global_clipnorm=0.3, use_ema=True),
    "accumulation": lambda: optimizers.Adam(gradient_accumulation_steps=2),
    "loss scale": lambda: optimizers.LossScaleOptimizer(optimizers.Adam()),
}


@pytest.mark.parametrize("name", SETTINGS)
def test_each_setting_gives_the_same_bits(name, shortened):
    compare(lambda: fit(SETTINGS[name]()))
    assert shortened()


def test_penalties_constraints_and_tiny_moments_give_the_same_bits(shortened):
    def code():
        penalised = layers.Dense(19, kernel_regularizer="l2", kernel_constraint="non_neg")
        return fit(optimizers.Adam(), penalised, x=X * np.logspace(-40, 0, 16))

    compare(code)
    assert shortened()


def test_under_the_students_own_function_an_embedding_keeps_its_sparse_update(shortened):
    def code():
        stack = [keras.Input((16,)), layers.Embedding(9, 3), layers.Flatten()]
        model = keras.Sequential([*stack, layers.Dense(5, "softmax")])
        return own_loop(optimizers.Adam(0.01), model, abs(X) // 1)

    compare(code)
    assert {name.rpartition("/")[2].partition(":")[0] for name in shortened()} == {"kernel", "bias"}


class Doubled(optimizers.Adam):
    def assign_sub(self, variable, value):
        super().assign_sub(variable, 2 * value)


OTHER_UPDATES = {
    "amsgrad": lambda: fit(optimizers.Adam(amsgrad=True)),
    "a subclass": lambda: fit(Doubled()),
    "XLA": lambda: own_loop(optimizers.Adam(), network(), jit_compile=True),
}


@pytest.mark.parametrize("name", OTHER_UPDATES)
def test_other_updates_are_left_alone(name, shortened):
    compare(OTHER_UPDATES[name])
    assert not shortened()
