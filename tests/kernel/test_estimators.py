"""Every classifier of scikit-learn is recorded, and rebuilt, with its true accuracy."""

import json

import pytest
from sklearn.datasets import load_wine

from lessongrader.authoring.recording import record_all
from lessongrader.authoring.scaffold import scaffold
from lessongrader.course.datasets import load_all
from lessongrader.judge.context import Context
from lessongrader.judge.runs import find_runs
from lessongrader.pipeline.grading import Grader, Options

COURSE = """
[lessons]
tables = ["wine"]

[datasets.wine]
title = "wine.csv"
file = "wine.csv"
label = "target"
classes = ["wine c", "wine a", "wine b"]
"""
SUBMISSION = """
import inspect, json, warnings
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler
from sklearn.utils import all_estimators
from lightgbm import LGBMClassifier

warnings.simplefilter("ignore")
table = pd.read_csv("wine.csv")
x, x_test, y, y_test = train_test_split(table.iloc[:, :-1], table["target"], random_state=1)
inner = LogisticRegression(max_iter=20)
given = dict(estimator=inner, estimators=[("a", inner)], n_estimators=5, max_iter=20, verbose=0)
accuracies = []
for name, kind in [*all_estimators("classifier"), ("LGBMClassifier", LGBMClassifier)]:
    asked = inspect.signature(kind).parameters
    options = {key: value for key, value in given.items() if key in asked}
    try:
        model = WRAP(kind(**options)).fit(x, y)
        accuracy = SCORE
    except Exception:  # it wants other data, such as two classes or several targets
        continue
    accuracies.append((name, accuracy))
print("RESULT", json.dumps(accuracies))
"""
WAYS = {
    "alone": ("", "(model.predict(x_test) == y_test).mean()"),
    "pipeline": (
        "(lambda m: make_pipeline(MinMaxScaler(), m))",
        "model.score(x_test, y_test)",
    ),
    "search": ("(lambda m: GridSearchCV(m, {}, cv=2))", "model.score(x_test, y_test)"),
}


@pytest.fixture(scope="module")
def recorded(tmp_path_factory):
    root = tmp_path_factory.mktemp("course")
    scaffold(root, "tables", "wine")
    table = load_wine(as_frame=True).frame
    table["target"] = table["target"].map({0: "wine c", 1: "wine a", 2: "wine b"})
    table.to_csv(root / "wine.csv", index=False)
    (root / "exercises/course.toml").write_text(COURSE)
    (root / "exercises/tables/wine/exercise.toml").write_text('rubric = []\ndatasets = ["wine"]')
    for way, (wrap, score) in WAYS.items():
        (root / f"{way}.py").write_text(SUBMISSION.replace("WRAP", wrap).replace("SCORE", score))
    grader = Grader(Options(course=root))
    work = [(root / f"{way}.py", grader.course.assignment("wine")) for way in WAYS]
    datasets = load_all(grader.course.datasets)
    return dict(zip(WAYS, (Context(e, datasets) for e in record_all(grader, work)), strict=True))


@pytest.mark.parametrize("way", WAYS)
def test_each_classifier_has_its_true_accuracy(recorded, way):
    context = recorded[way]
    runs = [run for run in find_runs(context).estimators if run.scores]
    printed = [text for each in context.evidence.outputs.values() for text in each]
    expected = json.loads(printed[-1].text.rpartition("RESULT")[2])
    assert len(expected) >= 35
    assert [(run.families[0], pytest.approx(run.test.accuracy)) for run in runs] == [
        tuple(each) for each in expected
    ]
    assert [run.shape for run in runs if not run.test.verified or run.mistakes] == []
