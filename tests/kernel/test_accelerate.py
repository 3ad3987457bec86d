"""Runs each piece of student-like code under stock Keras and accelerated, and compares all."""

import contextlib
import io
import os
import random
import re
import signal
import subprocess
import sys
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any
from unittest import mock

import keras
import numpy as np
import pandas as pd
import pytest
import tensorflow as tf
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st
from keras import layers
from keras.src.backend import Variable
from keras.src.backend.common import global_state
from keras.src.backend.tensorflow.trainer import TFEpochIterator
from keras.src.trainers.data_adapters.array_data_adapter import ArrayDataAdapter

from lessongrader.kernel.adapters.keras.accelerate import graphs, install, releases, steps
from lessongrader.kernel.adapters.keras.accelerate.inheritance import Trainer
from lessongrader.kernel.adapters.keras.accelerate.seam import uninstall
from lessongrader.pipeline import host

RANDOM = np.random.default_rng(0)
X = RANDOM.normal(size=(100, 16))
Y = RANDOM.integers(0, 3, size=100)
WEIGHTS = RANDOM.uniform(0.5, 2, size=100)


@dataclass
class Run:
    observed: Any
    calls: Counter[str]


def exact(value: Any) -> Any:
    """A comparable form in which NaN equals NaN and 0.0 differs from -0.0."""
    if isinstance(value, keras.Model):
        optimizer = getattr(value, "optimizer", None)
        variables = [*value.variables, *value.metrics_variables]
        variables += optimizer.variables if optimizer else []
        return [(variable.path, exact(variable.numpy())) for variable in variables]
    if isinstance(value, keras.callbacks.History):
        return exact([value.history, value.epoch, value.params])
    if isinstance(value, dict):
        return [(key, exact(item)) for key, item in value.items()]
    if isinstance(value, list | tuple):
        return type(value), [exact(item) for item in value]
    if isinstance(value, np.ndarray | np.generic | float):
        array = np.asarray(value)
        return type(value), array.dtype, array.shape, array.tobytes()
    return value


def final_lines(printed: str) -> list[str]:
    lines = [line.rpartition("\r")[2].rstrip() for line in printed.split("\n")]
    return [re.sub(r"\d+(s|ms|us)(/step)?(?=\W|$)", "TIME", line) for line in lines]


def run(code: Callable[[], Any], *, accelerated: bool) -> Run:
    calls: Counter[str] = Counter()

    def counting(owner: Any, method: str, label: str) -> Any:
        stock = getattr(owner, method)

        def counted(*args: Any, **kwargs: Any) -> Any:
            calls[label] += 1
            return stock(*args, **kwargs)

        return mock.patch.object(owner, method, counted)

    global_state.clear_session(free_memory=False)
    keras.utils.set_random_seed(1)
    with (
        counting(ArrayDataAdapter, "get_tf_dataset", "pipelines"),
        counting(Trainer, "train_step", "train traces"),
        counting(steps.Step, "_run", "fast"),
        counting(graphs.Graph, "run_batch", "fast"),
        counting(graphs.Graph, "_loop", "loops"),
        contextlib.redirect_stdout(io.StringIO()) as printed,
        contextlib.ExitStack() as stack,
    ):
        if accelerated:
            install()
            stack.callback(uninstall)
        result = exact(code())
    # Keras 3.13 numbers these ops each time that it traces them, and the fast path traces less.
    per_trace = ("cumsum", "cond") if keras.__version__.startswith("3.13.") else ()
    names = global_state.get_global_attribute("object_name_uids")
    observed = {
        "result": result,
        "printed": final_lines(printed.getvalue()),
        "names": {name: count for name, count in names.items() if name not in per_trace},
        "random": (random.random(), np.random.random(), float(tf.random.uniform(()))),
    }
    return Run(observed, calls)


def compare(code: Callable[[], Any]) -> Counter[str]:
    """Assert that both paths give the same; return what the accelerated run did."""
    stock, fast = run(code, accelerated=False), run(code, accelerated=True)
    assert not stock.calls["fast"]
    for aspect, expected in stock.observed.items():
        assert fast.observed[aspect] == expected, aspect
    return fast.calls


def assert_equal_and_fast(code: Callable[[], Any]) -> Counter[str]:
    calls = compare(code)
    assert calls["fast"]
    assert not calls["pipelines"]
    return calls


def network(*hidden: Any, **compiling: Any) -> Any:
    model = keras.Sequential([keras.Input((16,)), *hidden, layers.Dense(3, "softmax")])
    model.compile(**{"optimizer": "sgd", "loss": "sparse_categorical_crossentropy", **compiling})
    return model


# Generated lessons

BLOCKS: dict[str, Callable[[], list[Any]]] = {
    "dense": lambda: [layers.Dense(7, "relu")],
    "regularised": lambda: [layers.Dense(5, "tanh", kernel_regularizer="l2")],
    "dropout": lambda: [layers.Dropout(0.3)],
    "batch norm": lambda: [layers.BatchNormalization()],
    "convolution": lambda: [
        layers.Dense(16),
        layers.Reshape((4, 4, 1)),
        layers.Conv2D(2, 2, activation="relu"),
        layers.MaxPooling2D(),
        layers.Flatten(),
    ],
}
OPTIMIZERS: dict[str, Callable[[], Any]] = {
    "adam": lambda: "adam",
    "rmsprop": lambda: "rmsprop",
    "momentum": lambda: keras.optimizers.SGD(0.05, momentum=0.9, nesterov=True),
    "adamw": lambda: keras.optimizers.AdamW(clipnorm=0.5),
    "nadam": lambda: "nadam",
    "schedule": lambda: keras.optimizers.Adagrad(
        keras.optimizers.schedules.ExponentialDecay(0.1, 5, 0.9)
    ),
}
# For each loss: output width, activation, targets, metrics.
TASKS = {
    "sparse_categorical_crossentropy": (3, "softmax", Y, ["accuracy"]),
    "categorical_crossentropy": (3, "softmax", np.eye(3)[Y], ["accuracy"]),
    "binary_crossentropy": (1, "sigmoid", Y % 2, ["accuracy", "auc"]),
    "mse": (1, None, X[:, 0], ["mae"]),
}


@dataclass(frozen=True)
class Lesson:
    blocks: list[str]
    optimizer: str
    loss: str
    dtype: str
    batch_sizes: list[int]
    rows: int
    shuffle: bool
    weighted: bool
    declares_input: bool
    verbose: int
    models: int = 1

    def __call__(self) -> list[Any]:
        return [self.train() for _ in range(self.models)]

    def train(self) -> list[Any]:
        width, activation, targets, metrics = TASKS[self.loss]
        x, y = (np.abs(X) * 3).astype(self.dtype)[: self.rows], targets[: self.rows]
        stack = [keras.Input((16,))] if self.declares_input else []
        stack += [layer for block in self.blocks for layer in BLOCKS[block]()]
        model = keras.Sequential([*stack, layers.Dense(width, activation)])
        model.compile(OPTIMIZERS[self.optimizer](), self.loss, metrics=metrics)
        weights = WEIGHTS[: self.rows] if self.weighted else None
        seen = []
        for size in self.batch_sizes:
            common = {"batch_size": size, "verbose": self.verbose}
            fitting = {"epochs": 2, "validation_split": 0.25, "shuffle": self.shuffle}
            seen += [
                model.fit(x, y, sample_weight=weights, **fitting, **common),
                model.evaluate(x, y, sample_weight=weights, **common),
                model.predict(x, **common),
            ]
        return [*seen, model]


def lessons(most: int) -> st.SearchStrategy[Lesson]:
    return st.builds(
        Lesson,
        blocks=st.lists(st.sampled_from(list(BLOCKS)), min_size=1, max_size=most),
        optimizer=st.sampled_from(list(OPTIMIZERS)),
        loss=st.sampled_from(list(TASKS)),
        dtype=st.sampled_from(["float64", "float32", "float16", "uint8", "int64"]),
        batch_sizes=st.lists(st.sampled_from([7, 12, 1, 16, 25, 200]), min_size=1, max_size=most),
        rows=st.sampled_from([100, 64, 37]),
        shuffle=st.sampled_from([True, False]),
        weighted=st.booleans(),
        declares_input=st.sampled_from([True, False]),
        verbose=st.sampled_from([1, 2, 0]),
        models=st.integers(1, min(most, 2)),
    )


def seeded(examples: int) -> Any:
    return settings(
        max_examples=examples,
        derandomize=True,
        deadline=None,
        database=None,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )


@seeded(3)
@given(lessons(most=1))
def test_generated_lessons_give_the_same_bits(lesson):
    assert_equal_and_fast(lesson)


@pytest.mark.slow
@seeded(int(os.environ.get("LESSONGRADER_EXAMPLES", "60")))
@given(lessons(most=3))
def test_many_generated_lessons_give_the_same_bits(lesson):
    assert_equal_and_fast(lesson)


def test_dropout_batch_norm_and_a_convolution_give_the_same_bits():
    blocks = ["convolution", "batch norm", "dropout"]
    loss = "sparse_categorical_crossentropy"
    lesson = Lesson(blocks, "adam", loss, "float32", [15], 100, True, False, True, 1)
    assert assert_equal_and_fast(lesson)["loops"]


# What students do around `fit`


def test_callbacks_see_and_do_the_same(tmp_path):
    def code():
        model, seen = network(optimizer=keras.optimizers.SGD(3.0), metrics=["accuracy"]), []
        path = tmp_path / "best.weights.h5"
        callbacks = [
            keras.callbacks.EarlyStopping(patience=3, restore_best_weights=True, verbose=1),
            keras.callbacks.ReduceLROnPlateau(patience=1, verbose=1),
            keras.callbacks.ModelCheckpoint(path, save_best_only=True, save_weights_only=True),
            keras.callbacks.LambdaCallback(
                on_epoch_end=lambda epoch, logs: seen.append(
                    exact([epoch, logs, model, model.predict(X[:2], verbose=0)])
                ),
                on_train_end=lambda logs: seen.append(exact(logs)),
            ),
        ]
        table, labels = pd.DataFrame(X), pd.Series(Y)
        history = model.fit(
            table[:70],
            labels[:70],
            batch_size=10,
            epochs=30,
            validation_data=(table[70:], labels[70:]),
            class_weight={0: 1.0, 1: 2.5, 2: 0.3},
            callbacks=callbacks,
            verbose=2,  # At 1, a callback's message cuts off a bar wherever the clock left it.
        )
        assert 3 < len(history.epoch) < 30
        restored = exact(model)
        model.load_weights(path)
        return [history, seen, restored, model]

    assert assert_equal_and_fast(code)["loops"]


def test_fast_and_stock_calls_mix_on_one_model():
    def code():
        model = network()
        watcher = keras.callbacks.LambdaCallback(on_train_batch_end=lambda batch, logs: None)
        return [
            model.fit(X[:60], Y[:60], batch_size=12, verbose=0),
            model.fit(X[:60], Y[:60], batch_size=7, verbose=0, callbacks=[watcher]),
            model.fit(X[:60], Y[:60], batch_size=12, verbose=0),
            model.train_on_batch(X[:12], Y[:12]),
            model.fit(X[:60], Y[:60], batch_size=10, verbose=0),
            model.predict_on_batch(X[:3]),
            model.predict(X[:3], verbose=0),
            model,
        ]

    calls = compare(code)
    assert calls["pipelines"] == 1
    assert calls["loops"]


def test_a_stop_asked_for_early_still_runs_one_batch():
    class Stop(keras.callbacks.Callback):
        def on_epoch_begin(self, epoch, logs=None):
            self.model.stop_training = True

    def code():
        model = network()
        return [model.fit(X, Y, epochs=3, batch_size=10, callbacks=[Stop()]), model]

    assert_equal_and_fast(code)


def test_an_epoch_longer_than_one_loop_call_is_complete():
    def code():
        model = network()
        return [model.fit(np.tile(X, (6, 1)), np.tile(Y, 6), batch_size=1, verbose=0), model]

    assert assert_equal_and_fast(code)["loops"]


def test_several_inputs_and_outputs():
    def train():
        left, right = keras.Input((8,), name="left"), keras.Input((8,), name="right")
        joined = layers.Concatenate()([left, right])
        outputs = [layers.Dense(1)(joined), layers.Dense(1)(left)]
        model = keras.Model({"left": left, "right": right}, outputs)
        model.compile("sgd", ["mse", "mae"])
        x = {"right": X[:, 8:], "left": tf.constant(X[:, :8])}
        return [model.fit(x, [Y * 1.0, X[:, 0]], batch_size=20), model.predict(x), model]

    assert_equal_and_fast(lambda: [train(), train()])


def test_a_layer_with_its_own_random_stream_is_not_looped():
    class Noise(layers.Layer):
        def call(self, inputs):
            return inputs + tf.random.normal(tf.shape(inputs))

    def code():
        model = network(Noise())
        return [model.fit(X, Y, epochs=2, batch_size=10, verbose=0), model]

    assert not assert_equal_and_fast(code)["loops"]


def test_denormal_numbers_are_treated_alike():
    def code():
        model = network(optimizer="adam")
        return [model.fit(X * 1e-19, Y, batch_size=10, verbose=0), model]

    assert assert_equal_and_fast(code)["loops"]


# Sharing traces


def test_models_of_one_shape_share_a_trace_and_not_their_state():
    def code():
        models = [network(layers.Dropout(0.2), optimizer="adam", metrics=["acc"]) for _ in "abc"]
        seen = [model.fit(X, Y, batch_size=20, verbose=0) for model in models + models]
        stock_only = [keras.callbacks.TerminateOnNaN()]
        seen.append(models[2].fit(X, Y, batch_size=20, verbose=0, callbacks=stock_only))
        return [seen, [model.predict(X[:5], verbose=0) for model in models], models]

    calls = compare(code)
    assert (calls["train traces"], calls["pipelines"]) == (1, 1)


@pytest.mark.parametrize(
    "optimizer",
    [
        "Nadam",
        *(
            pytest.param(name, marks=pytest.mark.slow)
            for name in ("Adadelta", "Adafactor", "Adamax", "Ftrl", "Lamb", "Lion", "Muon")
        ),
    ],
)
def test_a_borrowed_trace_builds_the_optimizer_as_tracing_would(optimizer):
    def code():
        models = [network(optimizer=getattr(keras.optimizers, optimizer)()) for _ in "ab"]
        return [[model.fit(X, Y, batch_size=20, verbose=0) for model in models], models]

    assert_equal_and_fast(code)


def test_a_borrowed_trace_counts_when_a_later_batch_is_traced():
    def code():
        models = [network(layers.BatchNormalization(), optimizer="adam") for _ in "ab"]
        seen = [model.fit(X, Y, batch_size=20, verbose=0) for model in models]
        return [seen, models[1].train_on_batch(X[:7], Y[:7]), models]

    assert_equal_and_fast(code)


def frozen(layer: Any) -> Any:
    layer.trainable = False
    return layer


def adapted(data: Any) -> Any:
    layer = layers.Normalization()
    layer.adapt(data)
    return layer


NEAR_TWINS = {
    "rate": lambda other: network(layers.Dropout(0.5 if other else 0.2)),
    "momentum": lambda other: network(optimizer=keras.optimizers.SGD(momentum=0.5 + 0.4 * other)),
    "closure": lambda other: network(layers.Activation(lambda x: x * (2 + other))),
    "activation": lambda other: network(layers.Activation("tanh" if other else "relu")),
    "frozen": lambda other: network(frozen(layers.Dense(4)) if other else layers.Dense(4)),
    "statistics": lambda other: network(adapted(X + other)),
    "metric name": lambda other: network(metrics=["acc" if other else "accuracy"]),
    "penalty": lambda other: network(
        layers.Dense(4, kernel_regularizer=keras.regularizers.L2(0.1 + other))
    ),
    "reduction": lambda other: network(
        loss=keras.losses.SparseCategoricalCrossentropy(reduction="sum" if other else "mean")
    ),
}


@pytest.mark.parametrize(
    "difference",
    [
        pytest.param(name, marks=[pytest.mark.slow] if index > 2 else [])
        for index, name in enumerate(NEAR_TWINS)
    ],
)
def test_models_that_differ_in_a_detail_do_not_share(difference):
    def code():
        models = [NEAR_TWINS[difference](other) for other in (False, True)]
        return [[model.fit(X, Y, batch_size=50, verbose=0) for model in models], models]

    assert assert_equal_and_fast(code)["train traces"] == 2


# Streams


def rows(*more: Any) -> Any:
    return tf.data.Dataset.from_tensor_slices((X, Y, *more))


class Batches(keras.utils.PyDataset):
    def __len__(self):
        return 3

    def __getitem__(self, index):
        return X[index::3], Y[index::3]


STREAMS = {
    "reshuffled": lambda: {
        "x": rows().shuffle(100).batch(30).prefetch(tf.data.AUTOTUNE),
        "validation_data": rows().batch(64),
    },
    "endless": lambda: {
        "x": rows(WEIGHTS).map(lambda x, y, w: (x / 2, y, w), -1).shuffle(50).repeat().batch(16),
        "steps_per_epoch": 5,
    },
    "of unknown length": lambda: {"x": rows().filter(lambda _, y: y > 0).shuffle(9).batch(16)},
    "weighted by class": lambda: {"x": rows().batch(30), "class_weight": {0: 1, 1: 3, 2: 1}},
    "generator": lambda: {"x": ((X[i::3], Y[i::3]) for i in range(3)), "epochs": 1},
    "PyDataset": lambda: {"x": Batches()},
    "part of an array": lambda: {"x": X, "y": Y, "steps_per_epoch": 2},
    "array shuffled within batches": lambda: {"x": X, "y": Y, "shuffle": "batch"},
}


@pytest.mark.parametrize("stream", STREAMS)
def test_streams_give_the_same_bits(stream):
    def code():
        given = {"epochs": 2, **STREAMS[stream]()}
        seen = []
        for _ in range(1 if stream == "generator" else 2):
            model = network(layers.Dense(7, "relu"), layers.Dropout(0.3), metrics=["accuracy"])
            seen += [model.fit(**given), model.evaluate(rows().batch(40)), model]
        return seen

    assert compare(code)["fast"] or releases.current().traces_the_fetch


# The stock path


class OwnStep(keras.Sequential):
    def train_step(self, data):
        return super().train_step(data)


def fit_own_step() -> Any:
    model = OwnStep([keras.Input((16,)), layers.Dense(1)])
    model.compile("sgd", "mse")
    return model.fit(X, Y, batch_size=50)


def fit(compiling: dict[str, Any] | None = None, **fitting: Any) -> Any:
    return network(**compiling or {}).fit(X, Y, batch_size=50, **fitting)


STOCK_ONLY = {
    "batch callback": lambda: fit(callbacks=[keras.callbacks.TerminateOnNaN()]),
    "own train_step": fit_own_step,
    "eager": lambda: fit({"run_eagerly": True}),
    "jit": lambda: fit({"jit_compile": True}),
    "steps_per_execution": lambda: fit({"steps_per_execution": 2}),
    "stream under a batch callback": lambda: network().fit(
        rows().shuffle(100).batch(30), epochs=2, callbacks=[keras.callbacks.TerminateOnNaN()]
    ),
}


@pytest.mark.parametrize("reason", STOCK_ONLY)
def test_what_cannot_be_shown_equal_takes_the_stock_path(reason):
    assert not compare(STOCK_ONLY[reason])["fast"]


def test_checkpoints_by_batch_take_the_stock_path(tmp_path):
    saver = keras.callbacks.ModelCheckpoint(tmp_path / "model.keras", save_freq=1)
    assert not run(lambda: fit(callbacks=[saver]), accelerated=True).calls["fast"]


@pytest.mark.parametrize("library", [keras, tf])
def test_even_a_patch_release_is_left_alone_until_it_is_tested(monkeypatch, library):
    monkeypatch.setattr(library, "__version__", library.__version__.rpartition(".")[0] + ".99")
    assert not run(fit, accelerated=True).calls["fast"]


def test_uninstall_restores_keras():
    owners = (Trainer, TFEpochIterator, keras.callbacks.CallbackList, keras.metrics.Mean, Variable)
    before = [dict(vars(owner)) for owner in owners]
    install()
    install()
    uninstall()
    assert [dict(vars(owner)) for owner in owners] == before


# Errors

BAD_CALLS = {
    "wrong width": lambda model: model.fit(X[:, :5], Y),
    "one-hot for sparse": lambda model: model.fit(X, np.eye(3)[Y]),
    "unequal lengths": lambda model: model.fit(X, Y[:-1]),
    "no targets": lambda model: model.fit(X),
    "no batch axis": lambda model: model.predict(X[0]),
    "objects": lambda model: model.evaluate(np.full((4, 16), None), Y[:4]),
    "list": lambda model: model.fit(X.tolist(), Y.tolist()),
    "no rows": lambda model: model.predict(X[:0]),
    "unknown argument": lambda model: model.fit(X, Y, nb_epoch=1),
}


@pytest.mark.parametrize("mistake", BAD_CALLS)
def test_bad_input_raises_the_same_error(mistake):
    def code():
        model = network(metrics=["accuracy"])
        with pytest.raises((ValueError, TypeError, AttributeError, UnboundLocalError)) as caught:
            BAD_CALLS[mistake](model)
        return [caught.type, str(caught.value), model]

    compare(code)


@pytest.mark.parametrize("row", [0, 55])
def test_a_label_out_of_range_raises_the_same_error_at_the_same_batch(row):
    def code():
        model, labels = network(), Y.copy()
        labels[row] = 7
        with pytest.raises(tf.errors.InvalidArgumentError) as caught:
            model.fit(X, labels, batch_size=10, shuffle=False, verbose=0)
        # The rest of the message is a Python stack and names that are numbered per process.
        cause = re.search(r"Received a label value.*", str(caught.value))
        node = re.search(r"\{\{node (\S+)\}\}", str(caught.value))
        assert "Detected at node" in str(caught.value)
        return [caught.type, cause[0], node[1], model.get_weights()]

    assert assert_equal_and_fast(code)["loops"] == bool(row)


def test_an_interrupt_stops_a_long_fit():
    stock_loop = graphs.Graph._loop

    def interrupted(*args):
        signal.raise_signal(signal.SIGINT)
        return stock_loop(*args)

    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with (
            mock.patch.object(graphs.Graph, "_loop", interrupted),
            pytest.raises(KeyboardInterrupt),
        ):
            run(lambda: network().fit(X, Y, epochs=10**6, batch_size=10), accelerated=True)
    finally:
        signal.signal(signal.SIGINT, previous)


@pytest.mark.skipif(not host.CAN_FORK, reason="there is no warm parent")
def test_the_warm_parent_starts_no_tensorflow_context_and_keeps_no_thread(tmp_path):
    code = (
        "from lessongrader.kernel.preload import preload; preload({}, ['keras'])\n"
        "from lessongrader.kernel.adapters.keras.accelerate import install; install()\n"
        "from tensorflow.python.eager import context\n"
        "assert context.context_safe() is None or not context.context_safe()._initialized\n"
        "import psutil, time; time.sleep(0.1); assert psutil.Process().num_threads() == 1"
    )
    environment = host.kernel_environment(tmp_path)
    subprocess.run([sys.executable, "-c", code], check=True, env=environment, timeout=120)
