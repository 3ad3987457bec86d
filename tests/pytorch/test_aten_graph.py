"""The verifier runs nothing from a graph but the listed operators."""

import json

import numpy as np
import pytest

from lessongrader.evidence.records import Snapshot


def rebuilt(operator, *args):
    from lessongrader.kernel.adapters.torch import aten_graph

    graph = {
        "shape": [aten_graph.BATCH, 2],
        "dtype": "torch.float32",
        "constants": [],
        "calls": [[operator, args, {}, [1]]],
        "output": {"tensor": 1},
    }
    return aten_graph.rebuild(Snapshot(key="", format="aten", config=json.dumps(graph)))


@pytest.mark.parametrize("count", [1, 32, 33])
def test_any_number_of_rows_goes_through(count):
    x = np.random.default_rng(0).normal(size=(count, 2)).astype(np.float32)
    assert np.array_equal(rebuilt("aten.relu.default", {"tensor": 0})(x, "values"), x.clip(0))


@pytest.mark.parametrize(
    "operator",
    ["aten.from_file.default", "aten.rand.default", "prims.abs.default", "aten.relu.__class__"],
)
def test_any_other_operator_is_refused(operator):
    with pytest.raises(ValueError, match="not a pure operator"):
        rebuilt(operator)
