"""Students' loops and streams are recorded, and compute what they would without the recorder."""

import os
import subprocess
import sys

import pytest

from lessongrader.authoring.recording import record
from lessongrader.course.catalog import Course
from lessongrader.course.datasets import load_all
from lessongrader.evidence.records import Unobserved
from lessongrader.judge.context import Context
from lessongrader.judge.runs import find_runs
from lessongrader.pipeline import host
from lessongrader.pipeline.grading import Grader, Options

STYLES = ["eager", "compiled", "xla", "by hand", "gradients only", "frozen, then whole"]
SUBMISSION = f"""
import hashlib
import keras, numpy as np, pandas as pd, tensorflow as tf

table = pd.read_csv("churn.csv").to_numpy("float32")
x, y = (table[:, :5] - table[:640, :5].mean(0)) / table[:640, :5].std(0), table[:, 5:]
for style in {STYLES}:
    keras.utils.set_random_seed(1)
    layers = [keras.layers.Dense(8, "relu"), keras.layers.BatchNormalization()]
    layers += [keras.layers.Dropout(0.1), keras.layers.Dense(1, "sigmoid")]
    model, adam = keras.Sequential([keras.Input((5,)), *layers]), keras.optimizers.Adam(0.01)
    adam.build(model.trainable_weights)

    def step(rows, labels):
        with tf.GradientTape() as tape:
            said = model(rows, training=style != "gradients only")
            loss = tf.reduce_mean(keras.losses.binary_crossentropy(labels, said))
        gradients = tape.gradient(loss, model.trainable_weights)
        if style == "by hand":
            for weight, gradient in zip(model.trainable_weights, gradients):
                weight.assign_sub(0.1 * gradient)
        elif style != "gradients only":
            adam.apply(gradients, model.trainable_weights)

    if style in ("compiled", "xla"):
        step = tf.function(step, jit_compile=style == "xla")
    for epoch in range(3):
        layers[0].trainable = bool(epoch) or style != "frozen, then whole"
        for at in range(0, 640, 160):
            step(x[at : at + 160], y[at : at + 160])
        model(x[640:800])
    print(hashlib.md5(model(x[800:]).numpy().tobytes()).hexdigest())

model = keras.Sequential([keras.layers.Dense(8, "relu"), keras.layers.Dense(1, "sigmoid")])
model.compile("adam", "binary_crossentropy")
train, held, test = (
    tf.data.Dataset.from_tensor_slices((x[part], y[part])).batch(50)
    for part in (slice(640), slice(640, 800), slice(800, None))
)
model.fit(train, validation_data=held, epochs=2, verbose=0)
print(hashlib.md5(model.predict(test, verbose=0).tobytes()).hexdigest())
"""


@pytest.fixture(scope="module")
def script(tmp_path_factory):
    path = tmp_path_factory.mktemp("loops") / "loops.py"
    path.write_text(SUBMISSION)
    return path


@pytest.fixture(scope="module")
def context(script):
    grader = Grader(Options())
    evidence = record(grader, script, grader.course.assignment("duel"))[1]
    return Context(evidence, load_all(grader.course.datasets))


def test_each_style_is_one_run_with_its_rows_and_curves(context):
    *runs, _ = find_runs(context)
    assert not context.evidence.of(Unobserved)
    assert [run.optimizer for run in runs] == ["Adam"] * 3 + ["written by hand", "Adam"]
    for run in runs:
        assert (run.how, run.loss, run.epochs, run.updates) == ("loop", "binarycrossentropy", 3, 12)
        assert run.trained_ids.tolist() == list(range(640))
        assert run.validation_ids.tolist() == list(range(640, 800))
        assert run.test.ids.tolist() == list(range(800, 1000))
        assert run.test.verified and len(run.curve("val_loss")) == 3
        assert not run.stops_early and not run.mistakes
    assert [(phase.epochs, phase.trainable_parameters) for phase in runs[-1].phases] == [
        (1, 25),
        (2, 73),
    ]


def test_the_rows_of_a_stream_are_seen(context):
    *_, run = find_runs(context)
    assert [len(ids) for ids in (run.trained_ids, run.validation_ids, run.test.ids)] == [
        640,
        160,
        200,
    ]


def test_the_recorder_changes_no_bit(context, script):
    (script.parent / "churn.csv").write_bytes(Course().datasets["churn"].file.read_bytes())
    environment = os.environ | host.kernel_environment(script.parent)
    done = subprocess.run(
        [sys.executable, script], cwd=script.parent, env=environment, capture_output=True, text=True
    )
    assert len(done.stdout.split()) == len(STYLES) + 1, done.stderr
    assert [line.text for line in context.shown.lines if line.text.isalnum()] == done.stdout.split()


PART_OF_A_NETWORK = """
import keras, pandas as pd, tensorflow as tf

table = pd.read_csv("churn.csv").to_numpy("float32")
base = keras.Sequential([keras.Input((5,)), keras.layers.Dense(8)])
head, adam = keras.layers.Dense(1), keras.optimizers.Adam()
for row in range(0, 1000, 40):
    with tf.GradientTape() as tape:
        loss = tf.reduce_mean(head(base(table[row : row + 40, :5])) ** 2)
    weights = base.trainable_weights + head.trainable_weights
    adam.apply(tape.gradient(loss, weights), weights)
"""


def test_a_model_that_is_only_part_of_what_trains_is_not_taken_for_the_network(tmp_path):
    (path := tmp_path / "part.py").write_text(PART_OF_A_NETWORK)
    grader = Grader(Options())
    evidence = record(grader, path, grader.course.assignment("duel"))[1]
    assert not len(find_runs(Context(evidence, load_all(grader.course.datasets))))
    assert [each.why for each in evidence.of(Unobserved)] == ["custom-loop"]
