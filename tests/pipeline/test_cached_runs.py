"""The cache holds only what the student's code caused, and only as it was stored."""

import os

import pytest

from lessongrader import user_cache
from lessongrader.course.datasets import OnDemand
from lessongrader.errors import LessongraderError
from lessongrader.evidence.collected import Evidence, Incident
from lessongrader.evidence.records import Raised, Site
from lessongrader.pipeline.cached_runs import CachedRuns
from lessongrader.pipeline.messages import Exchange
from lessongrader.pipeline.remote_run import RemoteRunner, RunNeededError, RunOrder, RunOutcome
from lessongrader.run.cache import Cache
from lessongrader.run.protocol import RunOptions
from lessongrader.run.runner import Runner, Work

WORK = Work(steps=["a = 1"])
SOUND = Evidence(records=[Raised(error="ValueError", message="mine")])
INTERRUPTED = Evidence(records=[Raised(site=Site(), error="KeyboardInterrupt", message="")])


def ended(detail, step=0):
    return Evidence(incidents=[Incident(cause="crash", step=step, detail=detail, fatal=True)])


@pytest.fixture
def get(tmp_path):
    """The evidence of WORK, if runs would give these in turn."""

    def evidence(*outcomes):
        runner, left = Runner(None, OnDemand({}), tmp_path, (), RunOptions()), iter(outcomes)
        runner.run = lambda _: next(left)
        return CachedRuns(runner, Cache(tmp_path)).evidence(WORK)

    return evidence


@pytest.mark.parametrize("first", [*(ended(f"signal {n}") for n in (1, 9, 15)), INTERRUPTED])
def test_a_run_that_met_a_signal_from_outside_is_repeated(get, first):
    assert get(first, SOUND) == SOUND
    assert get() == SOUND


def test_code_that_signals_itself_is_graded_but_not_cached(get):
    assert get(ended("signal 15"), ended("signal 15")) == ended("signal 15")
    assert get(SOUND) == SOUND


def test_signals_at_two_places_are_the_machines_fault(get):
    with pytest.raises(LessongraderError, match="from outside"):
        get(ended("signal 15"), ended("signal 15", step=3))


@pytest.mark.parametrize("detail", ["signal 11", "exit code 0"])
def test_a_crash_of_the_codes_own_making_is_cached(get, detail):
    assert get(ended(detail)) == get() == ended(detail)


@pytest.mark.parametrize(
    "damage", [lambda _: "{}", lambda text: text[:-9], lambda text: text.replace("mine", "mind")]
)
def test_a_damaged_entry_is_made_again(get, tmp_path, damage):
    get(SOUND)
    (entry,) = tmp_path.glob("*.json")
    entry.write_text(damage(entry.read_text()))
    assert get(ended("exit code 1")) == ended("exit code 1")


def test_each_of_a_jobs_remote_runs_gets_its_own_outcome(tmp_path):
    exchange, works = Exchange(folder=tmp_path), [Work(steps=[name]) for name in "abc"]
    while True:
        runner = RemoteRunner(None, OnDemand({}), tmp_path, (), RunOptions(), exchange=exchange)
        try:
            found = list(map(CachedRuns(runner, Cache(tmp_path / "cache")).evidence, works))
            break
        except RunNeededError as needed:
            (name,) = RunOrder.model_validate_json(exchange.order.read_bytes()).work.steps
            outcome = RunOutcome(evidence=Evidence(gpu=name), seconds={}, peak_memory_mb=0)
            needed.args[0].write_text(outcome.model_dump_json())
    assert [each.gpu for each in found] == ["a", "b", "c"]


def test_pruning_keeps_the_entries_that_were_used_last(tmp_path, monkeypatch):
    monkeypatch.setenv(user_cache.VARIABLE, str(tmp_path))
    store = Cache(runs := tmp_path / user_cache.RUNS)
    for age, key in enumerate("abcd"):
        store.put(key, SOUND)
        os.utime(runs / f"{key}.json", (1000 - age, 1000 - age))
    store.get("d")
    user_cache.prune(2 * (runs / "a.json").stat().st_size)
    assert [key for key in "abcd" if store.get(key)] == ["a", "d"]
