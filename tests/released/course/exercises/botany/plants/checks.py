import pytest

from lessongrader.checks import Bands, Run, Runs, avoid, charts, check, draw, expect, require


@pytest.fixture
def run(runs: Runs) -> Run:
    return runs.on("plants").best("network trained on the plants", lambda r: len(r.hidden) == 1)


@check(points=1, hint="Put one Dense layer before the output layer.")
def test_network(run: Run) -> None:
    """The network has one hidden layer."""
    require(len(run.hidden) == 1, f"The network is {run.shape}.")
    run.require_classifier()


@check(points=1)
def test_prepared(run: Run) -> None:
    """The inputs are scaled, and some rows are held out for validation."""
    avoid(run, "unscaled-input", "test-scaled-differently", "no-validation", "test-as-validation")


@check(points=2, after=test_network)
def test_accuracy(run: Run, bands: Bands) -> None:
    """Test accuracy is that of a correct solution."""
    avoid(run, "test-in-training", "test-not-evaluated")
    draw(charts.curves(run, "Loss", bands))
    test = require(run.test, "The test rows were never scored.")
    expect(test.accuracy, "test accuracy").at_least(bands["test accuracy"])
