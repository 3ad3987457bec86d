"""Advice for errors, tried on what the installed libraries really raise."""

import pytest

from lessongrader.advice.hints import hint, names
from lessongrader.advice.unreadable import next_step
from lessongrader.evidence.records import Raised
from lessongrader.kernel.recorder.lookups import failed_lookup

GIVEN = """
import keras, numpy as np, pandas as pd
from keras.layers import Dense, Flatten
from sklearn.metrics import accuracy_score, f1_score
x, y, images = np.ones((8, 5)) / 3, np.arange(8) % 2, np.ones((8, 4, 4))
table = pd.DataFrame({"churn": y, "age": y})
SPARSE = "sparse_categorical_crossentropy"
def model(shape=(5,), units=1, loss="binary_crossentropy"):
    made = keras.Sequential([keras.Input(shape), Dense(units, "sigmoid")])
    made.compile("sgd", loss, run_eagerly=True)
    return made
"""
ERRORS = {
    "StandardScaler()": "from sklearn.preprocessing import StandardScaler",
    "from sklearn.metrics import train_test_split": "sklearn.model_selection",
    "from sklearn.preprocessing import StandardScalar": "write StandardScaler",
    "import sklearn.preprocesing": "write sklearn.preprocessing",
    "import sklearn.cross_validation": "sklearn.model_selection",
    "import TensorFlow": "write tensorflow, not TensorFlow",
    "from tensorflow import Keras": "write keras, not Keras",
    "import tensorflow.Keras": "write keras, not Keras",
    "table['chrun']": "The nearest is 'churn'",
    "table[['Churn', 'age']]": "The nearest is 'churn'",
    "table.drop('churn')": "drop(columns='churn')",
    "table.Churn": "write churn",
    "x.values": "already a NumPy array",
    "x @ x": "they are 5 and 8",
    "max(0, x)": "np.maximum",
    "[1, 2] * 0.5": "np.asarray",
    "f1_score(y, x[:, 0])": ">= 0.5",
    "accuracy_score(y, x)": "argmax(axis=1)",
    "f1_score(y, y[:4])": "8 rows and the other 4",
    "keras.Sequential([Dense(1)]).fit(x, y)": "model.compile(",
    "keras.Sequential([Flatten])": "Flatten()",
    "keras.Input(784)": "(784,)",
    "Dense(1, 'Relu')": "write relu",
    "Dense(1, activaton='relu')": "write activation",
    "model().fit(x, y, epoch=3)": "write epochs",
    "model((16,))(images)": ".reshape(-1, 16)",
    "model()(x[0])": "a batch of one",
    "model((4, 4), 3, SPARSE).train_on_batch(images, y)": "Flatten()",
    "model(units=3, loss=SPARSE).train_on_batch(x, x[:, :3])": "one-hot row of 3",
    "model(units=3, loss='categorical_crossentropy').train_on_batch(x, y)": "sparse_categorical",
    "run = model().fit(x, y, verbose=0); run.history['val_loss']": "validation_split",
    "model().predict_classes(x)": "argmax",
    "logs = {}; logs.get('acc') > 0.9": "'accuracy'",
}


@pytest.fixture(scope="module")
def given():
    exec(GIVEN, space := {})
    return space


@pytest.mark.parametrize("code", ERRORS)
def test_a_beginners_error_gets_specific_advice(given, code):
    with pytest.raises(Exception) as caught:
        exec(code, dict(given))
    error, frame = caught.value, caught.tb.tb_next.tb_frame
    lookup = failed_lookup(error, [frame])
    raised = Raised(error=type(error).__name__, message=str(error)[:3000], lookup=lookup)
    assert ERRORS[code] in hint(raised, code)


def test_every_import_that_is_advised_works():
    for name, line in names.IMPORTS.items():
        exec(line, space := {})
        assert name in space


@pytest.mark.parametrize("package", ["cv2", "tf_keras", "scikeras", "numba", "keras_tuner", "timm"])
def test_a_real_package_is_not_taken_for_a_misspelling(package):
    error = Raised(error="ModuleNotFoundError", message=f"No module named '{package}'")
    assert "not installed" in hint(error)


@pytest.mark.parametrize(
    ("reason", "step"),
    [
        ("a.ipynb is empty.", "holds your work"),
        ("a.zip is too large: the limit is 512 MB.", "leave out data sets"),
        ("a.py is protected by a password: zip it without one.", "ordinary zip"),
        ("No notebook (.ipynb) or script (.py) was handed in, only a.docx.", "itself"),
    ],
)
def test_an_unreadable_hand_in_gets_the_step_for_its_fault(reason, step):
    assert step in next_step(reason)
