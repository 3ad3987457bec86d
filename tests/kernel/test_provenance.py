"""Rows are recognised, and their scaling replayed, however they were prepared."""

import copy
import threading

import keras
import numpy as np
import pandas as pd
import pytest
from sklearn.preprocessing import MinMaxScaler, RobustScaler, StandardScaler

from lessongrader.course.catalog import Course
from lessongrader.course.datasets import load_all
from lessongrader.kernel.provenance.locator import Locator
from lessongrader.kernel.provenance.tracker import Tracker


def flat(x):
    return x.reshape(len(x), -1)


IMAGES = {
    "raw": lambda x: x,
    "0-1 with a channel": lambda x: x[..., None] / 255,
    "half precision": lambda x: (x / 255).astype("float16"),
    "centred": lambda x: flat(x) / 255 - 0.5,
    "inverted": lambda x: 1 - x / 255,
    "l2": lambda x: keras.utils.normalize(flat(x).astype(float)),
    "l2 by column": lambda x: keras.utils.normalize(x.astype(float), axis=1),
    "each image": lambda x: StandardScaler().fit_transform(flat(x).T).T,
    "each pixel": lambda x: StandardScaler().fit_transform(flat(x)),
    "data frame": lambda x: pd.DataFrame(flat(x)) / 255,
}
TABLES = {
    "raw": lambda x: x,
    "standard": lambda x: StandardScaler().fit_transform(x),
    "standard in float32": lambda x: StandardScaler().fit_transform(x.astype("float32")),
    "min-max, reordered": lambda x: MinMaxScaler().fit_transform(x)[:, ::-1],
    "robust data frame": lambda x: pd.DataFrame(RobustScaler().fit_transform(x)),
    "logarithms": lambda x: StandardScaler().fit_transform(np.log1p(x)),
    "a column less": lambda x: StandardScaler().fit_transform(x[:, 1:]),
}


@pytest.fixture(scope="module")
def warm():
    return Locator(load_all(Course().datasets))


@pytest.fixture
def locator(warm):
    """As a forked kernel gets it: having learnt nothing from other runs."""
    shared = {id(data): data for data in warm.datasets.values()}
    shared |= {id(i._pixels): i._pixels for i in warm._indices.values() if hasattr(i, "_pixels")}
    shared[id(warm._spares)] = {}
    shared[id(warm._lineage._lock)] = threading.RLock()
    return copy.deepcopy(warm, shared)


def check(locator, name, prepare, size):
    data = locator.datasets[name]
    ids = np.random.default_rng(size).permutation(len(data.y))[:size]
    inputs = prepare(data.x[ids])
    rows = Tracker(locator, inputs).rows()
    assert rows.dataset == name
    assert np.array_equal(data.x[rows.ids], data.x[ids])
    replayed = rows.scaling.apply(data, rows.ids)
    assert np.allclose(replayed, flat(np.asarray(inputs, float)), rtol=2e-3, atol=2e-3)


@pytest.mark.parametrize("name", ["mnist", "fashion-mnist"])
@pytest.mark.parametrize("how", IMAGES)
def test_images(locator, name, how):
    check(locator, name, IMAGES[how], 3000)


@pytest.mark.parametrize("size", [60, 800])
@pytest.mark.parametrize("how", TABLES)
def test_tables(locator, how, size):
    check(locator, "churn", TABLES[how], size)


def test_single_rows_of_a_table_keep_its_scaling(locator):
    inputs = TABLES["standard in float32"](locator.datasets["churn"].x)
    Tracker(locator, inputs).rows()
    assert all(Tracker(locator, row[None]).rows().scaling for row in inputs)


def test_a_single_image(locator):
    check(locator, "mnist", IMAGES["centred"], 1)


@pytest.mark.parametrize("name", ["mnist", "fashion-mnist"])
def test_no_training_image_is_taken_for_a_test_image(locator, name):
    data = locator.datasets[name]
    rows = Tracker(locator, data.x[: data.test_start].astype("float32") / 255).rows()
    assert rows.ids.max() < data.test_start


@pytest.mark.parametrize("width", [5, 784])
def test_unknown_rows_have_no_data_set_but_stable_ids(locator, width):
    x = np.random.default_rng(0).normal(size=(200, width))
    whole, part = (Tracker(locator, rows).rows() for rows in (x, x[50:80]))
    assert (whole.dataset, whole.scaling) == (None, None)
    assert np.array_equal(part.ids, whole.ids[50:80])


def test_an_endless_stream_is_watched_until_it_repeats(locator):
    x, tracker = locator.datasets["churn"].x[:640], Tracker(locator)
    for step in range(1000):
        if tracker.wants_more:
            tracker.add(x[step % 20 * 32 :][:32])
    assert not tracker.wants_more
    assert np.array_equal(tracker.rows().ids, np.arange(640))
