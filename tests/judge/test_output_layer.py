"""A classifier is judged by what it ends in, also where that is no Dense layer."""

from pathlib import Path

import numpy as np
import pytest

from lessongrader.course.datasets import DataSet
from lessongrader.course.settings import DataSpec
from lessongrader.evidence import records
from lessongrader.evidence.collected import Evidence, task_key
from lessongrader.evidence.records import Layer
from lessongrader.judge.context import Context
from lessongrader.judge.runs import find_runs
from lessongrader.judge.verdict import CURRENT, Sheet, Stop, Tally

SPEC = DataSpec(title="own", file=Path("own"), classes=("a", "b"))
HALF = 100
IMAGES, LABELS = np.zeros((2 * HALF, 8, 8), np.uint8), np.arange(2 * HALF) % 2
WORDS, POOL = Layer(kind="Embedding"), Layer(kind="GlobalMaxPooling1D")
HIDDEN = Layer(kind="Dense", units=16, activation="relu")
CONV = Layer(kind="Conv1D", units=1, activation="linear")
SIGMOID = Layer(kind="Activation", activation="sigmoid")
LOGIT, PROBABILITY = [-3], [0.2]


@pytest.fixture(autouse=True)
def in_a_check():
    token = CURRENT.set(Tally(Sheet()))
    yield
    CURRENT.reset(token)


def rows(first):
    ids = np.arange(first, first + HALF, dtype=np.int32)
    spread = records.Spread(low=0, high=1, typical=0.5)
    return records.Rows(dataset="own", ids=ids, shape=(8, 8), scaling=None, spread=spread)


def scoring(given):
    claimed = np.tile(np.float32(given), (HALF, 1))
    use = records.Use(weights="end", rows=rows(HALF), output="values", claimed=claimed)
    return records.Scoring(how="predict", model=0, use=use)


def run_of(layers, from_logits, scorings, recomputed=None, test_start=HALF):
    width = scorings[0].use.claimed.shape[1]
    training = records.Training(
        how="fit",
        examples=HALF,
        model=0,
        architecture=records.Model(framework="keras", layers=layers, outputs=width),
        train=rows(0),
        end="end",
        loss="binarycrossentropy",
        from_logits=from_logits,
        history={"loss": (1.0,)},
    )
    evidence = Evidence(records=[training, *scorings], recomputed=recomputed or {})
    (run,) = find_runs(Context(evidence, {"own": DataSet(SPEC, IMAGES, LABELS, test_start)}))
    return run


@pytest.mark.parametrize(
    ("layers", "from_logits", "given", "expected"),
    [
        ([], True, LOGIT, None),
        ([WORDS], True, LOGIT, None),
        ([WORDS], False, PROBABILITY, None),
        ([WORDS, POOL, SIGMOID], False, PROBABILITY, None),
        ([WORDS, HIDDEN, CONV, POOL], True, LOGIT, None),
        ([WORDS], False, LOGIT, "logits-confused"),
        ([WORDS, POOL, SIGMOID], True, PROBABILITY, "logits-confused"),
        ([WORDS, POOL], True, LOGIT * 8, "wrong-output-layer"),
    ],
)
def test_the_end_of_the_network_must_fit_its_loss(layers, from_logits, given, expected):
    found = None
    try:
        run_of(layers, from_logits, [scoring(given)]).require_classifier()
    except Stop as stop:
        found = stop.finding.id
    assert found == expected


@pytest.mark.parametrize("test_start", [HALF, None], ids=["given split", "own split"])
def test_a_later_pass_that_cannot_be_recomputed_does_not_replace_the_test(test_start):
    plain, mirrored = scoring([0.2]), scoring([0.3])
    use = plain.use.model_copy(update={"snapshot": "0-end"})
    plain = plain.model_copy(update={"use": use})
    run = run_of([WORDS], False, [plain, mirrored], {task_key(use): use.claimed}, test_start)
    assert (run.test.use.snapshot, run.test.verified) == ("0-end", True)
