"""Rows of a table are found again, and only equal rows are ever confused."""

import numpy as np
import pandas as pd
import pytest
from sklearn import datasets
from sklearn.compose import make_column_transformer
from sklearn.decomposition import PCA
from sklearn.impute import SimpleImputer
from sklearn.model_selection import train_test_split
from sklearn.preprocessing import OneHotEncoder, OrdinalEncoder, PolynomialFeatures, StandardScaler

from lessongrader.course.catalog import Course
from lessongrader.course.datasets import load_all
from lessongrader.course.settings import DataSpec
from lessongrader.kernel.provenance.locator import Locator
from tests.table_fixtures import SCALERS, as_data_set, generated_table, passengers

TEXTBOOK = {
    "diabetes": lambda: datasets.load_diabetes(scaled=False).data,
    "diabetes, centred": lambda: datasets.load_diabetes().data,
    "wine": lambda: datasets.load_wine().data,
    "iris": lambda: datasets.load_iris().data,
    "breast cancer": lambda: datasets.load_breast_cancer().data,
    "digits": lambda: datasets.load_digits().data,
}


def locator_of(x, tmp_path):
    return Locator({"own": as_data_set(x, np.arange(len(x)) % 2, tmp_path)})


def assert_found(locator, given, rows, everything, replays=True):
    """`everything` is the whole table, prepared as `given` was."""
    given = np.asarray(given, np.float32)
    equal = pd.DataFrame(np.asarray(everything)).duplicated(keep=False).to_numpy()[rows]
    name, ids, ambiguous = locator.find(given)
    assert (name, ambiguous.tolist()) == ("own", equal.tolist())
    assert ids[~equal].tolist() == rows[~equal].tolist()
    scaling = locator.scaling("own", given, ids, 1e-4)
    assert bool(scaling) == replays
    if replays:
        np.testing.assert_allclose(scaling.apply(locator.datasets["own"], ids), given, 1e-4, 1e-4)


@pytest.mark.parametrize("columns", ["all", "some, reordered"])
@pytest.mark.parametrize("scaler", SCALERS)
@pytest.mark.parametrize("name", TEXTBOOK)
def test_textbook_tables(name, scaler, columns, tmp_path):
    x = TEXTBOOK[name]()
    locator = locator_of(x, tmp_path)
    if columns != "all":
        x = x[:, np.random.default_rng(1).permutation(x.shape[1])[: x.shape[1] * 3 // 4]]
    train, test = train_test_split(np.arange(len(x)), test_size=0.2, random_state=42)
    scaled = SCALERS[scaler]().fit(x[train]).transform(x)
    for rows in (train, test, test[:1]):
        assert_found(locator, scaled[rows], rows, x)
    assert_found(locator, SCALERS[scaler]().fit_transform(x[test]), test, x)


@pytest.mark.parametrize("seed", range(25))
def test_a_row_that_is_not_ambiguous_is_the_right_one(seed, tmp_path):
    random = np.random.default_rng(seed)
    x, _ = generated_table(random)
    rows, columns = random.permutation(len(x))[:4000], random.permutation(x.shape[1])[1:]
    given = StandardScaler().fit_transform(x[rows][:, columns]).astype(np.float32)
    name, ids, ambiguous = locator_of(x, tmp_path).find(given)
    assert (name, ids.min() >= 0) == ("own", True)
    assert ids[~ambiguous].tolist() == rows[~ambiguous].tolist()


@pytest.mark.parametrize("seed", [*range(12), 35])
def test_other_rows_are_never_taken_for_rows_of_the_table(seed, tmp_path):
    x, others = (generated_table(np.random.default_rng([seed, n]))[0] for n in (0, 1))
    _, ids, ambiguous = locator_of(x, tmp_path).find(others[:500].astype(np.float32))
    assert (ambiguous | (ids < 0)).all()


@pytest.mark.parametrize("name", TEXTBOOK)
def test_no_textbook_table_is_taken_for_the_churn_table(name):
    locator = Locator(load_all({"churn": Course().datasets["churn"]}))
    assert locator.find(TEXTBOOK[name]().astype(np.float32)).dataset is None


def test_a_row_that_differs_in_one_column_is_unmatched(tmp_path):
    x = TEXTBOOK["wine"]()
    given = StandardScaler().fit_transform(x).astype(np.float32)
    given[np.arange(13), np.arange(13)] += 0.01
    ids = locator_of(x, tmp_path).find(given).ids
    assert (ids[:13].max() < 0, ids[13:].tolist()) == (True, list(range(13, len(x))))


def test_values_that_are_not_finite_cost_only_their_own_rows(tmp_path):
    x = TEXTBOOK["wine"]()
    given = StandardScaler().fit_transform(x).astype(np.float32)
    given[0, 3], given[1, 5], given[2] = np.nan, -np.inf, np.nan
    ids = locator_of(x, tmp_path).find(given).ids
    assert (ids[:3].max() < 0, ids[3:].tolist()) == (True, list(range(3, len(x))))


def test_a_table_that_the_run_was_not_given_is_no_candidate():
    locator = Locator(load_all(Course().datasets))
    locator.offer(["notes.txt"])
    churn, images = (locator.datasets[name].x[:50].reshape(50, -1) for name in ("churn", "mnist"))
    assert locator.find(churn.astype(np.float32)).dataset is None
    assert locator.find(images.astype(np.float32)).dataset == "mnist"
    locator.offer(["churn.csv"])
    assert locator.find(churn.astype(np.float32)).dataset == "churn"


WORDS = ["sex", "port"]
NUMBERS = ["deck", "age", "relatives", "fare"]
PORTS = {"S": 0, "Q": 1, "B": 2, "C": 3}
ENCODINGS = {
    "dummies and the median": lambda f: pd.get_dummies(f.fillna({"age": f.age.median()})),
    "dummies, first dropped": lambda f: pd.get_dummies(f.fillna({"age": -1}), drop_first=True),
    "dummies of a number": lambda f: pd.get_dummies(f.dropna(), columns=["deck", *WORDS]),
    "gaps kept": lambda f: f.assign(sex=f.sex == "male", port=f.port.map(PORTS)),
    "own codes and the mode": lambda f: f.assign(
        sex=f.sex == "female", port=f.port.fillna("S").map(PORTS), age=f.age.fillna(f.age.mean())
    ),
    "one-hot, gaps marked": lambda f: (
        make_column_transformer(
            (SimpleImputer(add_indicator=True), NUMBERS),
            (OneHotEncoder(sparse_output=False), WORDS),
        )
        .set_output(transform="pandas")
        .fit_transform(f)
    ),
    "ordinal, rows dropped": lambda f: (
        make_column_transformer((OrdinalEncoder(), WORDS), remainder="passthrough")
        .set_output(transform="pandas")
        .fit_transform(f.dropna())
    ),
    "a logarithm and a flag": lambda f: pd.get_dummies(
        f.assign(fare=np.log1p(f.fare), alone=f.relatives == 0, age=f.age.fillna(0))
    ),
}


@pytest.fixture
def locator(tmp_path):
    passengers().assign(saved=np.arange(600) % 2).to_csv(file := tmp_path / "own.csv")
    spec = DataSpec(title="own", file=file, label="saved", classes=("no", "yes"))
    return Locator(load_all({"own": spec}))


@pytest.mark.parametrize("scaler", ["none", "standard", "min-max"])
@pytest.mark.parametrize("encoding", ENCODINGS)
def test_rows_are_followed_through_encoding_and_imputation(encoding, scaler, locator):
    frame = ENCODINGS[encoding](passengers()).astype(float)
    train, test = train_test_split(frame.index.to_numpy(), random_state=0)
    scale = SCALERS[scaler]().fit(frame.loc[train]).transform
    data = locator.datasets["own"]
    for rows in (train, test):
        given = np.asarray(scale(frame.loc[rows]), np.float32)
        name, ids, ambiguous = locator.find(given)
        assert (name, ids[~ambiguous].tolist()) == ("own", rows[~ambiguous].tolist())
        assert ambiguous.mean() < 0.15
        replayed = locator.scaling("own", given, ids, 1e-4).apply(data, ids)
        np.testing.assert_allclose(replayed, given, 1e-4, 1e-4)


def test_rows_with_a_column_of_another_form_are_found_but_not_replayed(locator):
    frame = pd.get_dummies(passengers().fillna({"age": 30}))
    given = frame.assign(each=frame.fare / (frame.relatives + 1)).astype(float).to_numpy()
    assert_found(locator, given[:400], np.arange(400), frame, replays=False)


MIXES = {
    "a ratio": lambda x: x[:, 0] / x[:, 3],
    "a product": lambda x: x[:, 1] * x[:, 12],
    "a square": lambda x: x[:, 4] ** 2,
    "a sum": lambda x: x[:, 5] + 2 * x[:, 6] - x[:, 7] + 1,
}


@pytest.mark.parametrize("mix", MIXES)
def test_a_column_made_from_several_is_replayed_on_other_rows(mix, tmp_path):
    x = TEXTBOOK["wine"]()
    locator, rows = locator_of(x, tmp_path), np.arange(0, len(x), 2)
    given = StandardScaler().fit_transform(np.column_stack([MIXES[mix](x), x])).astype(np.float32)
    scaling = locator.scaling("own", given[rows], locator.find(given[rows]).ids, 1e-4)
    assert list(scaling.mixes) == [0]
    replayed = scaling.apply(locator.datasets["own"], rows + 1)
    np.testing.assert_allclose(replayed, given[rows + 1], 1e-4, 1e-4)


@pytest.mark.parametrize("step", [PCA(3, whiten=True), PolynomialFeatures(include_bias=False)])
def test_projections_and_polynomials_are_replayed(step, tmp_path):
    x = TEXTBOOK["wine"]()[:, :5]
    locator, rows = locator_of(x, tmp_path), np.arange(120)
    given = step.fit_transform(StandardScaler().fit_transform(x)).astype(np.float32)
    scaling = locator.scaling("own", given[rows], rows, 1e-4)
    replayed = scaling.apply(locator.datasets["own"], np.arange(len(x)))
    np.testing.assert_allclose(replayed, given, 1e-4, 1e-4)


def test_a_column_made_from_the_label_is_not_replayed(tmp_path):
    x = TEXTBOOK["wine"]()
    rows = np.arange(len(x))
    given = np.column_stack([x, (1 + rows % 2) / x[:, 0]])
    assert_found(locator_of(x, tmp_path), given, rows, x, replays=False)
