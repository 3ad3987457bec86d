"""Windows of a series are traced to their last step, and replayed."""

from pathlib import Path

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view

from lessongrader.course.datasets import DataSet
from lessongrader.course.settings import DataSpec
from lessongrader.kernel.provenance.locator import Locator
from lessongrader.kernel.provenance.tracker import Tracker

STEPS = 5000
RANDOM = np.random.default_rng(0)
HEAT = (15 + 8 * np.sin(np.arange(STEPS) / 30) + RANDOM.normal(0, 1, STEPS)).round(1)
LOAD = (300 + 50 * np.sin(np.arange(STEPS) / 2) + 5 * HEAT + RANDOM.normal(0, 9, STEPS)).round()
BOTH = np.column_stack([HEAT / 30, (LOAD - 400) / 70])
ENDS = np.arange(200, 4000)


def windows(values, size):
    return np.moveaxis(sliding_window_view(values, size, axis=0), -1, 1)[ENDS - size + 1]


FORMS = {
    "raw": windows(LOAD, 24),
    "four values": windows(LOAD / 500, 4),
    "long": windows(LOAD / 500, 168)[..., None],
    "latest first": windows(LOAD / 500, 10)[:, ::-1],
    "channels": windows(BOTH, 6),
    "channels first": windows(BOTH, 12).swapaxes(1, 2),
    "scaled by lag": windows(LOAD, 12) / np.arange(400, 412),
}
IN_ORDER = FORMS | {
    "one value": windows(LOAD / 500, 1),
    "lags and tomorrow's heat": np.c_[LOAD[ENDS[:, None] - [0, 6, 23]], HEAT[ENDS + 1]],
}


@pytest.fixture
def locator(tmp_path):
    (file := Path(tmp_path, "demand.csv")).touch()
    spec = DataSpec(title="demand", file=file, label="load", series=True)
    return Locator({"demand": DataSet(spec, HEAT[:, None], LOAD, None, ("heat",))})


@pytest.mark.parametrize("form", IN_ORDER)
def test_windows_in_order_are_their_last_steps(locator, form):
    rows = Tracker(locator, IN_ORDER[form].astype(np.float32)).rows()
    assert (rows.ids.tolist(), rows.ambiguous) == (ENDS.tolist(), None)
    assert rows.scaling


@pytest.mark.parametrize("form", FORMS)
def test_shuffled_windows_are_found_and_replayed(locator, form):
    order = np.random.default_rng(1).permutation(len(ENDS))
    x, ends = FORMS[form][order].astype(np.float32), ENDS[order]
    rows = Tracker(locator, x).rows()
    is_sure = ~np.isin(rows.ids, () if rows.ambiguous is None else rows.ambiguous)
    assert is_sure.mean() > 0.9
    assert np.array_equal(rows.ids[is_sure], ends[is_sure])
    replayed = rows.scaling.apply(locator.datasets["demand"], rows.ids)
    assert np.allclose(replayed, x.reshape(len(x), -1), 1e-4, 1e-4)
    assert Tracker(locator, x[is_sure][:1]).rows().ids == ends[is_sure][0]


def test_an_input_that_is_not_in_the_table_leaves_the_rows_known(locator):
    x = np.c_[FORMS["raw"], FORMS["raw"].mean(axis=1)]
    rows = Tracker(locator, x).rows()
    assert (rows.ids.tolist(), rows.scaling) == (ENDS.tolist(), None)


def test_windows_of_a_shuffled_series_are_not_taken_for_its_own(locator):
    assert Tracker(locator, windows(RANDOM.permutation(LOAD), 24)).rows().dataset is None
