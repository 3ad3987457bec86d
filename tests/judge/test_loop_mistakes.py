"""The mistakes of PyTorch's loops, and an exercise's frameworks, judged without PyTorch."""

import numpy as np
import pytest

from lessongrader.course.catalog import Course
from lessongrader.course.datasets import load_all
from lessongrader.evidence.collected import Evidence
from lessongrader.evidence.records import Layer, Model, Rows, Scoring, Site, Spread, Training, Use
from lessongrader.judge import pytorch_fixes
from lessongrader.judge.context import Context
from lessongrader.judge.findings import KINDS, Finding
from lessongrader.judge.session import judge

COURSE = Course()
OWN = {
    "gradients-not-zeroed": {"keeps_gradients": True},
    "optimizer-holds-other-model": {"optimizer_holds_other": True, "start": "trained"},
    "softmax-before-loss": {"softmax_before_loss": True, "last": "softmax"},
    "scored-in-training-mode": {"modes": [True]},
}


@pytest.fixture(scope="module")
def judged():
    datasets = load_all({"mnist": COURSE.datasets["mnist"]})

    def rows(start, stop):
        ids, spread = np.arange(start, stop, dtype=np.int32), Spread(low=0, high=1, typical=0.5)
        return Rows(dataset="mnist", ids=ids, shape=(784,), scaling=None, spread=spread)

    def run(exercise="digit-classifier", last=None, dropout=0.2, modes=(False,), **facts):
        layers = [
            Layer(kind="Dense", units=128, activation="relu"),
            Layer(kind="Dropout", rate=dropout),
            Layer(kind="Dense", units=64, activation="relu"),
            Layer(kind="Dense", units=10, activation=last),
        ]
        training = Training(
            how="loop",
            model=0,
            architecture=Model(framework="pytorch", layers=layers),
            train=rows(0, 54_000),
            end="trained",
            loss="sparsecategoricalcrossentropy",
            from_logits=True,
            optimizer="Adam",
            **{"start": "random"} | facts,
        )
        outputs = np.eye(10, dtype=np.float32)[datasets["mnist"].y[60_000:]]
        use = {"weights": "trained", "rows": rows(60_000, 70_000), "claimed": outputs}
        scorings = [
            Scoring(
                how="call",
                model=0,
                site=Site(line=9),
                use=Use(output="values", in_training_mode=mode, **use),
            )
            for mode in modes
        ]
        evidence = Evidence(records=[training, *scorings])
        return judge(COURSE.assignment(exercise), Context(evidence, datasets))

    return run


def made(judged):
    (run,) = judged.all_runs
    return {finding.id for finding in run.mistakes} - {"no-validation"}


def verdicts(judged):
    return {v.name: v for each in judged.exercises.values() for v in each.verdicts.values()}


@pytest.mark.parametrize("mistake", OWN)
def test_each_is_found_alone(judged, mistake):
    assert made(judged(**OWN[mistake])) == {mistake}


@pytest.mark.parametrize(
    "facts",
    [
        {},
        {"optimizer_holds_other": True},
        {"modes": [True], "dropout": 0},
        {"modes": [False, True]},
    ],
    ids=["sound", "weights that changed anyway", "nothing to switch off", "both modes compared"],
)
def test_what_proves_nothing_is_no_mistake(judged, facts):
    assert not made(judged(**facts))


@pytest.mark.parametrize(
    ("mistake", "check"),
    [("softmax-before-loss", "network"), ("scored-in-training-mode", "reported")],
)
def test_the_check_that_it_breaks_charges_it(judged, mistake, check):
    assert verdicts(judged(**OWN[mistake]))[check].stop.finding.id == mistake


def test_hints_and_fixes_name_nothing_of_keras(judged):
    texts = [verdict.check.hint for verdict in verdicts(judged()).values()]
    texts += [Finding(name, "").fix("pytorch") for name in KINDS]
    words = ("keras", "fit(", "evaluate(", "predict(", "validation_split", "EarlyStopping", "Dense")
    assert not [text for text in texts if any(word in text for word in words)]
    assert pytorch_fixes.FIXES.keys() <= KINDS.keys()
    assert "validation_split" in Finding("no-validation", "").fix("keras")


def test_an_exercise_for_keras_alone_says_so(judged):
    found = verdicts(judged("fashion-mnist")).values()
    assert not any(verdict.share for verdict in found)
    assert any("written in PyTorch; the task asks for Keras" in each.message for each in found)
