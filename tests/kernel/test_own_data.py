"""Rows of an author's own data are found again, whatever their kind and scaling."""

import numpy as np
import pytest
from scipy.ndimage import gaussian_filter
from sklearn.datasets import load_digits

from lessongrader.course.datasets import DataSet
from lessongrader.course.settings import DataSpec
from lessongrader.kernel.provenance.locator import Locator

ROWS = 1500


def photos(random):
    smooth = gaussian_filter(random.random((ROWS, 16, 16, 3)), (0, 2, 2, 0))
    return ((smooth - smooth.min()) / np.ptp(smooth) * 255).astype(np.uint8)


def tokens(random):
    words = random.integers(1, 5000, (ROWS, 20))
    return np.where(np.arange(20) < random.integers(6, 21, (ROWS, 1)), words, 0)


KINDS = {
    "photos": photos,
    "float-images": lambda random: random.random((ROWS, 12, 12, 1), np.float32),
    "half-floats": lambda random: random.random((ROWS, 12, 12)).astype(np.float16),
    "sparse-floats": lambda random: random.normal(size=(ROWS, 12, 12)).clip(0),
    "masks": lambda random: random.random((ROWS, 10, 10)) < 0.3,
    "signals": lambda random: (random.normal(size=(ROWS, 30, 3)) * [9, 200, 999]).astype(np.int16),
    "walks": lambda random: 100 + random.normal(size=(ROWS, 40)).cumsum(axis=1),
    "vectors": lambda random: random.normal(size=(ROWS, 4)) * [1, 10, 100, 1000],
    "tokens": tokens,
}
WITHIN_ROWS = {
    "standard": lambda x, axes: (x - x.mean(axes, keepdims=True)) / x.std(axes, keepdims=True),
    "l2": lambda x, axes: x / np.sqrt((x * x).sum(axes, keepdims=True)),
}


def scaler(name, train):
    leading, trailing = tuple(range(train.ndim - 1)), tuple(range(1, train.ndim))
    if name in WITHIN_ROWS:
        return lambda x: WITHIN_ROWS[name](x, trailing)
    centre, size = {
        "raw": (0, 1),
        "centred": (train.max() / 2, train.max()),
        "by-channel": (train.mean(leading), train.std(leading) + 1e-7),
        "by-value": (train.mean(0), train.std(0) + 1e-7),
    }[name]
    return lambda x: (x - centre) / size


def locator_of(x, tmp_path, test_start):
    (file := tmp_path / "own").touch()
    spec = DataSpec(title="own", file=file, classes=("a", "b"))
    return Locator({"own": DataSet(spec, x, np.arange(len(x)) % 2, test_start)})


def matrix(x):
    return x.astype(np.float32).reshape(len(x), -1)


def assert_traced(x, locator, scaling, train, others):
    values = x.astype(np.float64)
    scale = scaler(scaling, values[train])
    for rows in (train, others, others[:1]):
        given = matrix(scale(values[rows]))
        name, ids, _ = locator.find(given)
        assert (name, ids.tolist()) == ("own", rows.tolist())
        replayed = locator.scaling("own", given, ids, 1e-4).apply(locator.datasets["own"], ids)
        np.testing.assert_allclose(replayed, given, atol=1e-4 * np.abs(given).max())


@pytest.mark.parametrize("scaling", ["raw", "centred", "by-channel", "by-value", *WITHIN_ROWS])
@pytest.mark.parametrize("kind", KINDS)
def test_arrays_are_traced_and_their_scaling_replays(kind, scaling, tmp_path):
    random = np.random.default_rng(1)
    x = KINDS[kind](random)
    if kind == "vectors" and scaling in WITHIN_ROWS:
        x = random.normal(size=(ROWS, 8))  # four numbers, so scaled, no longer tell rows apart
    train = random.permutation(1200)[:1000]
    assert_traced(x, locator_of(x, tmp_path, 1200), scaling, train, np.arange(1200, ROWS))


@pytest.mark.parametrize("kind", KINDS)
def test_other_rows_of_the_same_kind_are_unmatched(kind, tmp_path):
    x, others = (KINDS[kind](np.random.default_rng(seed)) for seed in (1, 2))
    locator = locator_of(x, tmp_path, 1200)
    assert locator.find(matrix(others))[0] is None
    name, ids, _ = locator.find(matrix(np.concatenate([x[:300], others[:100]])))
    assert (name, ids[:300].tolist()) == ("own", list(range(300)))
    assert ids[300:].max() < 0


@pytest.mark.parametrize("kind", ["photos", "masks"])
def test_cropped_rows_have_no_scaling(kind, tmp_path):
    x = KINDS[kind](np.random.default_rng(1))
    locator = locator_of(x, tmp_path, 1200)
    assert locator.scaling("own", matrix(x[:128, 2:]), np.arange(128), 1e-3) is None


@pytest.mark.parametrize("kind", ["photos", "masks"])
def test_equal_arrays_are_ambiguous(kind, tmp_path):
    x = KINDS[kind](np.random.default_rng(1))
    x[1300:1305] = x[:5]
    match = locator_of(x, tmp_path, 1200).find(matrix(x[1200:]) / 2)
    assert np.flatnonzero(match.ambiguous).tolist() == [100, 101, 102, 103, 104]


@pytest.mark.parametrize("kind", ["photos", "masks"])
def test_values_that_are_not_finite_cost_only_their_own_rows(kind, tmp_path):
    x = KINDS[kind](np.random.default_rng(1))
    given = matrix(x[:200])
    given[0, 3], given[1, 5] = np.nan, np.inf
    name, ids, _ = locator_of(x, tmp_path, 1200).find(given)
    assert (name, ids[2:].tolist()) == ("own", list(range(2, 200)))
    assert ids[:2].max() < 0


@pytest.mark.parametrize("scaling", ["raw", "centred", "standard"])
def test_small_images_that_share_backgrounds_are_traced(scaling, tmp_path):
    x = load_digits().images
    train, others = np.split(np.arange(len(x)), [1400])
    assert_traced(x, locator_of(x, tmp_path, 1400), scaling, train, others)
