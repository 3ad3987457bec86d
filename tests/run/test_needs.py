"""What the warm parent loads for a run."""

import pytest

from lessongrader.kernel.preload import FRAMEWORKS
from lessongrader.run.needs import DATA, needs
from lessongrader.run.runner import Work


@pytest.mark.parametrize(
    ("code", "datasets", "expected"),
    [
        ("import numpy", (), set()),
        ("import numpy", ("churn",), {DATA}),
        ("import matplotlib.pyplot", (), {"fonts"}),
        ("from tensorflow import keras", (), {"keras", DATA}),
        ("from torchvision import datasets", (), {"torch", DATA}),
        ("from sklearn.metrics import f1_score", (), {"sklearn", DATA}),
        ("from sklearn import svm", (), {"sklearn", "estimators", DATA}),
    ],
)
def test_only_what_the_code_names_is_needed(code, datasets, expected):
    assert set(needs([code], datasets)) == expected


def test_helpers_and_probes_count_and_every_framework_can_be_named():
    work = Work(
        steps=["import net"],
        files={"net.py": b"import keras, torch, sklearn, lightgbm", "notes.txt": b"seaborn"},
        probes={"duel": "import pandas"},
    )
    assert set(FRAMEWORKS) - set(needs(work.sources(), ())) == {"seaborn"}
