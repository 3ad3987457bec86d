"""Rows are followed from an instructor's own files into a model, and scores are recomputed."""

import json
import runpy
from contextlib import chdir

import keras
import numpy as np
import pytest
from PIL import Image

from lessongrader import bundled
from lessongrader.authoring.recording import record_all
from lessongrader.authoring.scaffold import scaffold
from lessongrader.course.datasets import load_all
from lessongrader.judge.context import Context
from lessongrader.judge.runs import find_runs
from lessongrader.pipeline.grading import Grader, Options
from tests.table_fixtures import passengers

pytestmark = pytest.mark.slow

COURSE = """
[lessons]
own = ["data"]

[datasets]
ship = {title = "ship", file = "ship.csv", label = "saved", classes = ["no", "yes"]}
shapes = {title = "shapes", file = "data/shapes", classes = ["box", "cross", "ring"]}

[datasets.reviews]
title = "reviews"
file = "data/reviews.csv"
text = "review"
label = "mood"
classes = ["negative", "positive"]
"""
WEIGHTS = "mobilenet_2_5_128_tf_no_top.h5"
PRELUDE = """
import json, keras, numpy as np, pandas as pd, tensorflow as tf
from sklearn.compose import make_column_transformer
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
L, scores = keras.layers, []
ship, reviews = pd.read_csv("ship.csv"), pd.read_csv("reviews.csv")
saved = ship.pop("saved")
encoder = make_column_transformer(
    (make_pipeline(SimpleImputer(), StandardScaler()), ["age", "fare", "relatives"]),
    (OneHotEncoder(handle_unknown="ignore"), ["sex", "port", "deck"]),
)

def estimate(model, x, y, prepare=None):
    x, x_test, y, y_test = train_test_split(x, y, random_state=0)
    if prepare:
        x, x_test = prepare.fit_transform(x), prepare.transform(x_test)
    scores.append(model.fit(x, y).score(x_test, y_test))

def learn(layers, train, test):
    model = keras.Sequential([*layers, L.Flatten(), L.Dense(3, "softmax")])
    model.compile("adam", "sparse_categorical_crossentropy", metrics=["accuracy"])
    model.fit(train, validation_data=test, verbose=0)
    scores.append(model.evaluate(test, verbose=0)[1])

def images(split, side):
    found = keras.utils.image_dataset_from_directory(f"shapes/{split}", image_size=(side, side))
    return found.map(lambda x, y: (x / 255, y))

def tokens(change):
    vectorise = L.TextVectorization(output_sequence_length=30)
    vectorise.adapt(reviews.review.values)
    rows = tf.data.Dataset.from_tensor_slices((reviews.review, 1 * (reviews.mood == "positive")))
    rows = rows.batch(50).map(lambda x, y: (change(vectorise(x), y[:, None]), y))
    return rows.skip(8), rows.take(8)
"""
# By name, in the order in which they run.
WAYS = {
    "words into a pipeline": "estimate(make_pipeline(encoder, LogisticRegression()), ship, saved)",
    "encoded beforehand": "estimate(LogisticRegression(), ship, saved, encoder)",
    "texts into a pipeline": "estimate(make_pipeline(TfidfVectorizer(), LogisticRegression()), "
    "list(reviews.review.str.lower()), reviews.mood)",
    "a wide bag of words": "estimate(LogisticRegression(), reviews.review, reviews.mood, "
    "CountVectorizer(ngram_range=(1, 4)))",
    "JPEG files": "learn([L.Conv2D(4, 3)], images('train', 20), images('test', 20))",
    "tokens": "learn([L.Embedding(99, 4)], *tokens(lambda x, y: x))",
    "the label among the tokens": "learn([L.Embedding(99, 4)], "
    "*tokens(lambda x, y: tf.concat([x, 90 + y], 1)))",
    "an application": "from keras.applications import MobileNet\n"
    "base = MobileNet((128, 128, 3), 0.25, include_top=False)\n"
    "base.trainable = False\n"
    "learn([base], images('train', 128).take(1), images('test', 128))",
    "a base from home": "learn([keras.models.load_model('home.keras')], images('train', 20), "
    "images('test', 20))",
}
UNVERIFIED = {"the label among the tokens", "a base from home"}


def write_course(root):
    scaffold(root, "own", "data")
    (root / "exercises/course.toml").write_text(COURSE)
    exercise = root / "exercises/own/data"
    (exercise / "exercise.toml").write_text('rubric = []\ndatasets = ["ship", "reviews", "shapes"]')
    with chdir(root):
        for kind in ("text", "convnet"):
            runpy.run_path(bundled.SCAFFOLD / kind / "make_data.py")
    for png in list(root.rglob("*.png")):
        Image.open(png).save(png.with_suffix(".jpg"))
        png.unlink()
    ship = passengers()
    ship["fare"] += np.arange(len(ship)) / 1000  # so that each row's label is its own
    ship.assign(saved=1 * (ship.sex == "female")).to_csv(root / "ship.csv", index=False)
    (exercise / "files").mkdir()
    base = keras.applications.MobileNet((128, 128, 3), 0.25, include_top=False, weights=None)
    base.save(exercise / "files" / WEIGHTS)


@pytest.fixture(scope="module")
def recorded(tmp_path_factory):
    """By way, its run and the accuracy that the library gave."""
    root, work = tmp_path_factory.mktemp("course"), tmp_path_factory.mktemp("work")
    write_course(root)
    keras.Sequential([keras.Input((20, 20, 3)), keras.layers.Conv2D(4, 3)]).save(
        work / "home.keras"
    )
    lines = [PRELUDE, *WAYS.values(), "print('RESULT', json.dumps(scores))"]
    (work / "work.py").write_text("\n".join(lines))
    grader = Grader(Options(course=root))
    [evidence] = record_all(grader, [(work, grader.course.assignment("data"))])
    find_runs(context := Context(evidence, load_all(grader.course.datasets)))
    printed = "".join(text.text for each in evidence.outputs.values() for text in each)
    assert "RESULT" in printed, evidence.records[-3:]
    scores = json.loads(printed.rpartition("RESULT")[2])
    return dict(zip(WAYS, zip(context.runs, scores, strict=True), strict=True))


@pytest.mark.parametrize("way", WAYS)
def test_the_test_rows_are_traced_and_scored_as_the_student_scored_them(way, recorded):
    run, accuracy = recorded[way]
    assert run.trained_ids.min() >= 0
    assert not run.made("test-in-training")
    assert not run.made("scaler-fit-on-test")
    assert run.test.accuracy == pytest.approx(accuracy)
    assert run.test.verified == (way not in UNVERIFIED)


def test_only_weights_that_the_course_gave_count_as_pretrained(recorded):
    assert [way for way, (run, _) in recorded.items() if run.is_pretrained] == ["an application"]
