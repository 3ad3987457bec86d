"""Searches that a library makes by itself, and arrays that are standardised by hand."""

import numpy as np

from lessongrader.authoring.scaffold import scaffold

WELDS = """
import lightgbm, pandas as pd
from sklearn.linear_model import *
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
x = pd.read_csv("welds.csv")
y = x.pop("sound")
{}
print(f"Test accuracy: {{model.fit(x[:375], y[:375]).score(x[375:], y[375:]):.3f}}")
"""
SEARCHES = {
    "logistic": ("model = make_pipeline(StandardScaler(), LogisticRegressionCV(Cs=4, cv=3))", 2),
    "two-folds": ("model = LogisticRegressionCV(Cs=4, cv=2)", 0),
    "ridge": ("model = RidgeClassifierCV(alphas=[0.1, 1, 10, 100])", 2),
    "three-ridges": ("model = RidgeClassifierCV(cv=5)", 0),
    "lasso": ("model = RidgeClassifier(LassoCV(cv=3).fit(x[:375], y[:375] == y[0]).alpha_)", 2),
    "booster": (
        "rows = lightgbm.Dataset(x[:375], y[:375] == y[0])\n"
        "for n in (2, 4, 8, 16):\n"
        "    found = lightgbm.cv({'objective': 'binary', 'num_leaves': n}, rows, 5, nfold=3)\n"
        "    assert 'cvbooster' not in found\n"
        "model = lightgbm.LGBMClassifier(num_leaves=4)",
        2,
    ),
}
ARRAYS = """
import numpy as np
from sklearn.naive_bayes import GaussianNB
data = np.load("own.npz")
train, test = data["x_train"].astype("f"), data["x_test"].astype("f")
both = np.concatenate([train, test])
scale = lambda x: ((x - {0}.mean({1})) / {0}.std({1})).reshape(len(x), -1)
GaussianNB().fit(scale(train[:250]), data["y_train"][:250]).score(scale(test), data["y_test"])
"""


def test_a_model_that_searches_by_itself_earns_the_points_for_a_search(tmp_path, grade_class):
    scaffold(tmp_path, "week", "task", "search")
    files = {f"{name}.py": WELDS.format(code) for name, (code, _) in SEARCHES.items()}
    results = grade_class(files, "task", course=tmp_path)
    for name, (_, points) in SEARCHES.items():
        assert [check.points for check in results[name].checks[:2]] == [points, 2], name
        assert not results[name].errors


def test_arrays_are_not_to_be_standardised_with_the_test_examples(tmp_path, grade_class):
    scaffold(tmp_path, "week", "task", "search")
    x, y = np.random.default_rng(0).integers(0, 256, (400, 6, 6, 3), np.uint8), np.arange(400) % 2
    np.savez(tmp_path / "own.npz", x_train=x[:300], y_train=y[:300], x_test=x[300:], y_test=y[300:])
    (tmp_path / "exercises/course.toml").write_text(
        '[lessons]\nweek = ["task"]\n'
        '[datasets.welds]\ntitle = "own"\nfile = "own.npz"\nclasses = ["a", "b"]\n'
    )
    files = {
        f"{source}-{n}.py": ARRAYS.format(source, axes)
        for source in ("both", "train")
        for n, axes in enumerate(["", "0", "(0, 1, 2)"])
    }
    results = grade_class(files, "task", course=tmp_path)
    assert {
        name: result.checks[1].mistake or result.checks[1].points
        for name, result in results.items()
    } == {
        f"{source}-{n}": verdict
        for source, verdict in (("both", "scaler-fit-on-test"), ("train", 2))
        for n in range(3)
    }
