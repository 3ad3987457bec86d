"""Whatever a run writes to its record, the grader ends with a graded result."""

import copy
import io
import json
import random
from functools import cache

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from lessongrader.advice.assemble import assemble
from lessongrader.course.catalog import Course
from lessongrader.course.datasets import load_all
from lessongrader.evidence import reader
from lessongrader.evidence import records as r
from lessongrader.evidence.arrays import encode
from lessongrader.evidence.collected import Evidence
from lessongrader.evidence.scaling import Scaling
from lessongrader.intake.submission import Cell, Step, Submission
from lessongrader.judge.context import Context
from lessongrader.judge.session import judge
from lessongrader.report.student import render
from lessongrader.run.limits import Limits

COURSE = Course()
SUBMISSION = Submission(
    name="work.py",
    kind="script",
    cells=[Cell(number=1, kind="code", source="pass")],
    steps=[Step(source="pass", cell=1)],
    passages=[],
    side_files={},
)
SPREAD = r.Spread(low=0, high=1, typical=0.5)
SHAPES = {
    "deep-learning": ("churn", (5,), 1, [(64, 32, 16), (112,)], (0, 600, 800, 1000)),
    "first-network": ("mnist", (784,), 10, [(128, 64), (32,), ()], (0, 99, 60000, 60600)),
    "fashion-mnist": ("fashion-mnist", (784,), 10, [(128, 64)], (0, 99, 60000, 60600)),
}


@cache
def plausible(assignment):
    """Records like an honest run's, as plain JSON."""
    dataset, shape, width, architectures, (a, b, c, d) = SHAPES[assignment]
    scaling = Scaling(
        columns=tuple(range(5)) if width == 1 else None, gain=np.ones(1) / 255, offset=np.zeros(1)
    )

    def use(start, stop, weights):
        ids = np.arange(start, stop, dtype=np.int32)
        labels = load_all(COURSE.datasets)[dataset].y[ids].astype(np.uint8)
        form = {"shape": shape, "scaling": scaling, "spread": SPREAD}
        rows = r.Rows(dataset=dataset, ids=ids, targets=labels, ambiguous=ids[:1], **form)
        claimed = np.random.default_rng(0).random((len(ids), width), np.float32)
        return r.Use(weights=weights, rows=rows, output="probabilities", claimed=claimed)

    made = [
        r.Load(dataset=dataset),
        r.Clock(),
        r.Captioned(text="F1 0.75"),
        r.Interval(start=0, end=1),
        r.Rejected(shape=shape),
        r.Raised(error="NameError", message=""),
    ]
    for number, hidden in enumerate(architectures):
        layers = [r.Layer(kind="Dense", units=units, activation="relu") for units in hidden]
        layers += [r.Layer(kind="Dropout", rate=0.3)] * (not number)
        layers += [
            r.Layer(kind="Dense", units=width, activation="sigmoid" if width == 1 else "softmax")
        ]
        end = f"end-{number}"
        made.append(
            r.Training(
                how="loop" if number == 1 else "fit",
                model=number,
                architecture=r.Model(framework="keras", layers=layers, parameters=99, seen=SPREAD),
                loss="binarycrossentropy" if width == 1 else "sparsecategoricalcrossentropy",
                from_logits=False,
                optimizer="Adam",
                batch_size=32,
                learning_rate=0.001,
                updates=40,
                examples=1200,
                epochs=2,
                early_stopping=None,
                start=f"start-{number}",
                end=end,
                states=("first", end),
                history={"loss": (0.5, 0.4), "val_loss": (0.5, 0.6), "accuracy": (0.7, 0.8)},
                train=use(a, b, end).rows,
                validation=use(b, b + 200, end),
                finished=True,
                seconds=1,
            )
        )
        inside = r.Site(functions=("predict_with_confidence",))
        made.append(r.Scoring(site=inside, how="predict", model=number, use=use(c, d, end)))
    trials = {"outputs": [[0.1] * 10], "answers": {"raw": [{"value": [0, 0.1, 1, 0.1]}]}}
    made += [
        r.Training(
            how="estimator",
            model=9,
            architecture=r.Model(framework="lightgbm", families=("Booster",)),
            train=use(a, b, "").rows,
            end="trees",
        ),
        r.Scoring(how="predict", model=9, use=use(c, d, "trees")),
        r.Scoring(how="grader", model=0, use=use(c, d, "end-0")),
        r.Scoring(how="call", model=7, use=use(c, d, "untrained")),
        r.Stored(how="load", model=0, weights="first"),
        r.ScalerFit(rows=use(a, b, "").rows),
        r.Printed(text="0.75"),
        r.Decisions(predicted=np.arange(d - c, dtype=np.int32).astype(np.uint8) % 2),
        r.Plotted(values=np.array([0.5, 0.4])),
        r.Probe(
            exercise="confidence-report",
            name="probe_function",
            value={"is_defined": True, "own": trials, "other": trials},
        ),
    ]
    return [json.loads(record.model_dump_json()) for record in made]


def places(value, path=()):
    if isinstance(value, dict | list) and "dtype" not in value:
        for key in value if isinstance(value, dict) else range(len(value)):
            yield (*path, key)
            yield from places(value[key], (*path, key))


ARRAYS = [
    np.zeros(0, np.int32),
    np.array([-1, 5], np.int32),
    np.array([2**31 - 1], np.int32),
    np.array([np.nan]),
    np.full((200, 1), np.inf, np.float32),
    np.zeros((600, 3), np.float32),
    np.zeros((200, 10), np.float32),
    np.full((600, 10), np.nan, np.float32),
    np.array([1e308]),
]
HOSTILE = [
    None,
    True,
    0,
    -1,
    2**39,
    1e308,
    float("nan"),
    float("inf"),
    "",
    "mnist",
    "churn",
    "<b>",
    [],
    [0],
    {},
    *map(encode, ARRAYS),
]


def grade(assignment, lines):
    datasets = load_all(COURSE.datasets)
    records, incidents = reader.read(io.BytesIO(lines), datasets)
    evidence = Evidence(records=records, incidents=incidents)
    asked = COURSE.assignment(assignment)
    result = assemble("s", asked, SUBMISSION, judge(asked, Context(evidence, datasets)), Limits())
    assert result.status == "graded", result.errors
    assert render(type(result).model_validate_json(result.model_dump_json()))
    return result


def as_lines(records):
    return "".join(json.dumps(record) + "\n" for record in records).encode()


def survives_edits(choices):
    assignment = choices.choice(list(SHAPES))
    records = copy.deepcopy(plausible(assignment))
    for _ in range(40):
        # Most edits make a record invalid, and it is dropped; those that get through matter.
        index = choices.randrange(len(records))
        record = target = copy.deepcopy(records[index])
        *path, last = choices.choice(list(places(record)))
        for key in path:
            target = target[key]
        target[last] = copy.deepcopy(choices.choice(HOSTILE))
        if reader.read(io.BytesIO(as_lines([record])), load_all(COURSE.datasets))[0]:
            records[index] = record
    grade(assignment, as_lines(records))


SEEDED = {
    "derandomize": True,
    "deadline": None,
    "database": None,
    "suppress_health_check": list(HealthCheck),
}


@settings(max_examples=15, **SEEDED)
@given(st.integers(1000))
def test_edited_records_cannot_crash_the_judge(seed):
    survives_edits(random.Random(seed))


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(400))
def test_fuzzed_records_cannot_crash_the_judge(seed):
    survives_edits(random.Random(seed))


@settings(max_examples=100, **SEEDED)
@given(st.binary())
def test_any_bytes_are_refused_record_by_record(junk):
    sound = r.Clock().model_dump_json().encode()
    records, _ = reader.read(io.BytesIO(junk + b"\n" + sound + b"\n"), {})
    assert records == [r.Clock()]


def test_a_claim_of_perfect_outputs_earns_no_accuracy_marks():
    records = copy.deepcopy(plausible("fashion-mnist"))
    labels = load_all(COURSE.datasets)["fashion-mnist"].y[60000:60600]
    scoring = next(record for record in records if record["type"] == "scoring")
    scoring["use"]["claimed"] = encode(np.eye(10, dtype=np.float32)[labels])
    checks = {check.id: check for check in grade("fashion-mnist", as_lines(records)).checks}
    accuracy = checks["fashion-mnist/accuracy"]
    assert (accuracy.outcome, accuracy.points, accuracy.unverified) == ("undecided", 0, True)


def test_a_record_past_the_limit_is_cut_off(monkeypatch):
    monkeypatch.setattr(reader, "MAX_BYTES", 1000)
    records, (incident,) = reader.read(io.BytesIO(b"[" * 2000), {})
    assert (records, incident.cause) == ([], "evidence")
