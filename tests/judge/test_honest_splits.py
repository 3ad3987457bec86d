"""On generated tables no honest split is accused, and nearly every planted leak is named.

Each trial runs scikit-learn under the real recorder, and is read by the real judge.
"""

import io
import multiprocessing
from collections import Counter
from concurrent.futures import ProcessPoolExecutor

import numpy as np
import pytest
from sklearn.datasets import load_breast_cancer, load_diabetes, load_iris, load_wine
from sklearn.model_selection import train_test_split
from sklearn.naive_bayes import GaussianNB

from lessongrader.evidence import reader
from lessongrader.evidence.collected import Evidence
from lessongrader.judge.context import Context
from lessongrader.judge.runs import find_runs
from lessongrader.kernel.adapters import estimators
from lessongrader.kernel.provenance.locator import Locator
from lessongrader.kernel.recorder.journal import Journal
from tests.table_fixtures import SCALERS, as_data_set, generated_table

ACCUSATIONS = {"test-in-training", "scaler-fit-on-test"}
PLANTED = {
    "some test rows trained on": "test-in-training",
    "all rows trained on": "test-in-training",
    "scaled before the split": "scaler-fit-on-test",
}
BY_HAND = {
    "standard by hand": lambda seen: lambda x: (x - seen.mean(0)) / (seen.std(0, ddof=1) + 1e-9),
    "min-max by hand": lambda seen: lambda x: (x - seen.min(0)) / (np.ptp(seen, axis=0) + 1e-9),
}


def student(x, y, random, fault):
    """A textbook solution, with the choices that students make."""
    if random.random() < 0.5:
        x = x[:, random.permutation(x.shape[1])[: max(3, x.shape[1] - random.integers(3))]]
    x = x.astype(random.choice(["float32", "float64"]))
    share, seed = random.uniform(0.15, 0.35), random.integers(1000)
    train, test = train_test_split(np.arange(len(y)), test_size=share, random_state=seed)
    seen, names = train, [*SCALERS, *BY_HAND]
    if fault == "some test rows trained on":
        seen = train = np.r_[train, test[: max(3, int(len(test) * random.uniform(0.1, 0.9)))]]
    elif fault == "all rows trained on":
        seen = train = np.arange(len(y))
    elif fault == "scaled before the split":
        # A range by hand leaves no trace where the training rows hold the extremes.
        seen, names = np.arange(len(y)), sorted(set(names) - {"none", "min-max by hand"})
    elif random.random() < 0.25:  # a validation set that is scaled with the rest, and never used
        train = train[: len(train) * 4 // 5]
    if not fault and random.random() < 0.25:  # for a plot of the whole table
        SCALERS["standard"]().fit_transform(x)
    name = random.choice(names)
    scale = BY_HAND[name](x[seen]) if name in BY_HAND else SCALERS[name]().fit(x[seen]).transform
    model = GaussianNB().fit(scale(x[train]), y[train])
    if random.random() < 0.5:
        model.score(scale(x[train]), y[train])
    model.predict(scale(x[test]))


def trials(cases, folder, table=generated_table):
    """The accusations for each seed and fault. It hooks scikit-learn for good."""
    journal = Journal(io.BytesIO(), Locator({}))
    estimators.install(journal)
    estimators._MOST_EXPORTS = 0  # nothing is verified here
    found = []
    for seed, fault in cases:
        random = np.random.default_rng(seed)
        with journal.inside():
            x, y = table(random)
        datasets = {"own": as_data_set(x, y, folder)}
        journal.locator, journal._out = Locator(datasets), (out := io.BytesIO())
        student(x, y, random, fault)
        records, incidents = reader.read(io.BytesIO(out.getvalue()), datasets)
        assert not incidents
        [run] = find_runs(Context(Evidence(records=records), datasets)).estimators
        found.append({each.id for each in run.mistakes} & ACCUSATIONS)
    return found


@pytest.mark.parametrize(
    ("honest", "leaky"), [(40, 21), pytest.param(2000, 600, marks=pytest.mark.slow)]
)
def test_honest_splits_are_not_accused_and_leaks_are_named(honest, leaky, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    planted = [(10_000 + n, list(PLANTED)[n % 3]) for n in range(leaky)]
    cases = [*((seed, None) for seed in range(honest)), *planted]
    with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as child:
        found = child.submit(trials, cases, tmp_path).result()
    accused = {seed: ids for seed, ids in enumerate(found[:honest]) if ids}
    missed = [
        (seed, fault)
        for (seed, fault), ids in zip(planted, found[honest:], strict=True)
        if PLANTED[fault] not in ids
    ]
    print(f"accused: {accused}; missed: {Counter(fault for _, fault in missed)}")
    assert not accused
    assert len(missed) <= 0.05 * leaky, missed


def textbook_table(random):
    loaders = [load_breast_cancer, load_diabetes, load_iris, load_wine]
    x, y = random.choice(loaders)(return_X_y=True)
    return x, (y > np.median(y) - 0.5).astype(int)


def test_honest_splits_of_textbook_tables_are_not_accused(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    cases = [(seed, None) for seed in range(32)]
    with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as child:
        assert not any(child.submit(trials, cases, tmp_path, textbook_table).result())
