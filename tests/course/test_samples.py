"""Every sample of the exercises that train is judged as its entry says, from its recorded run."""

from functools import cache

import pytest

from lessongrader.advice.assemble import assemble
from lessongrader.authoring.samples import samples
from lessongrader.authoring.verify import faults
from lessongrader.course.datasets import load_all
from lessongrader.judge.context import Context
from lessongrader.judge.session import judge
from lessongrader.run.limits import Limits
from tests.course import stored_runs
from tests.course.stored_runs import COURSE, TRAINING

stored = cache(stored_runs.load)


@pytest.fixture(scope="module")
def written(tmp_path_factory):
    where = tmp_path_factory.mktemp("samples")
    return {each.name: {s.name: s for s in samples(each, where)} for each in TRAINING}


def result_of(sample, assignment=None):
    evidence = stored_runs.evidence_of(stored(sample.exercise)[sample.name])
    asked = COURSE.assignment(assignment or sample.exercise.name)
    judged = judge(asked, Context(evidence, load_all(COURSE.datasets)))
    return assemble("sample", asked, stored_runs.submission_of(sample), judged, Limits())


@pytest.mark.parametrize("exercise", TRAINING, ids=lambda each: each.name)
def test_each_sample_is_judged_as_its_entry_says(exercise, written):
    own = written[exercise.name]
    now = {name: stored_runs.digest(sample) for name, sample in own.items()}
    assert {name: run["digest"] for name, run in stored(exercise).items()} == now, "make record"
    found = [f"{name} {fault}" for name, s in own.items() for fault in faults(s, result_of(s))]
    assert not found, "\n".join(found)


def outline(value):
    """What was recorded, less the figures, which differ from one processor to the next."""
    if isinstance(value, dict):
        kind = value.get("type") or value.get("how")
        return kind, *sorted((key, outline(item)) for key, item in value.items() if item)
    return tuple(dict.fromkeys(map(outline, value))) if isinstance(value, list) else None


def test_the_stored_runs_are_what_the_recorder_writes_today(written, tmp_path):
    chosen = [written["duel"]["reference"], written["duel"]["valid/own_loop.py"]]
    for sample, today in zip(chosen, stored_runs.record(chosen, tmp_path), strict=True):
        then = stored(sample.exercise)[sample.name]["evidence"]
        assert outline(today["records"]) == outline(then["records"]), "make record ALL=1"


@pytest.mark.parametrize(
    ("lesson", "attempted"),
    [
        ("deep-learning", "training-curves"),
        ("deep-learning", "depth-vs-width"),
        ("deep-learning", "duel"),
        ("first-network", "fashion-mnist"),
        ("first-network", "model-sizes"),
    ],
)
def test_in_a_whole_lesson_only_the_attempted_exercise_earns_points(lesson, attempted, written):
    result = result_of(written[attempted]["reference"], lesson)
    assert {each.name: each.score for each in result.exercises if each.score} == {attempted: 10}
    assert not result.mistakes
    assert any("not attempted" in check.message for check in result.checks)
