"""Errors around a training, which may or may not be why points were lost."""

import pytest

SCALE = "x_train_scaled = scaler.fit_transform(x_train)\n"
UNSCALED = (SCALE, SCALE + "x_train_scaled = x_train\n")
RAW_TEST = ("scaler.transform(x_test)", "x_test")
BUILD = "network = keras.Sequential("
# name: the edits of the duel's reference
EDITS = {
    "harmless-typo": [
        ("scaler = ", "print(customers.hed())\nscaler = "),
        ("import f1_score", "import accuracy_score as f1_score"),
    ],
    "input-shape": [("shape=(5,)", "shape=(4,)")],
    "probabilities": [(".ravel() >= 0.5).astype(int)", ")")],
    "callback-package": [
        ("import time\n", "import time\nfrom progresslike import Bar\n"),
        ("callbacks=[", "callbacks=[Bar(), "),
    ],
    "mistake-and-chart-package": [
        UNSCALED,
        RAW_TEST,
        ("print(table.round(3).to_string())", "print(table)\nimport plotlike\nplotlike.bar(table)"),
    ],
    "scaled-by-package": [
        UNSCALED,
        RAW_TEST,
        (
            BUILD,
            "import scalelike\nx_train_scaled, x_test_scaled = scalelike.scale(x_train, x_test)\n"
            + BUILD,
        ),
    ],
}


@pytest.fixture(scope="module")
def graded(grade_class, reference):
    files = {}
    for name, edits in EDITS.items():
        source = reference("duel").replace("MAX_EPOCHS = 200", "MAX_EPOCHS = 30")
        for old, new in edits:
            assert old in source
            source = source.replace(old, new, 1)
        files[f"{name}.py"] = source
    return grade_class(files, "duel")


def lost(result):
    return round(result.max_score - result.score - result.undecided_points, 2)


def test_a_typo_that_cost_nothing_is_not_the_first_fix(graded):
    result = graded["harmless-typo"]
    assert "F1" in result.first_fix.message
    assert (len(result.errors), result.attention) == (1, ())


@pytest.mark.parametrize(
    ("name", "advice"),
    [
        ("input-shape", "expects 4 features for each example, but the data has 5"),
        ("probabilities", "probabilities >= 0.5"),
    ],
)
def test_the_error_behind_the_loss_comes_first_with_all_its_points(graded, name, advice):
    result = graded[name]
    assert advice in result.first_fix.fix
    assert result.first_fix.points == lost(result) > 0
    assert result.attention == ("error-cost-points",)


def test_a_wrong_input_shape_is_shown_where_it_is_declared(graded):
    result = graded["input-shape"]
    assert "shape=(4,)" in result.cells[0].source.splitlines()[result.first_fix.line - 1]


@pytest.mark.parametrize("name", ["callback-package", "scaled-by-package"])
def test_a_training_that_needed_a_missing_package_loses_nothing_and_is_not_accused(graded, name):
    result = graded[name]
    assert (lost(result), result.attention) == (0, ("environment", "undecided"))
    assert result.first_fix.points == result.undecided_points > 0
    assert not any(mistake.charged for mistake in result.mistakes)


def test_a_missing_package_does_not_excuse_a_mistake_beside_it(graded):
    result = graded["mistake-and-chart-package"]
    assert (result.undecided_points, result.attention) == (0, ())
    assert result.first_fix.title == "Inputs not scaled"


def test_the_chart_of_times_agrees_with_the_students_table(graded):
    result = graded["harmless-typo"]
    printed = "".join(output.text for output in result.cells[0].outputs)
    (chart,) = (each for each in result.exercises[0].charts if each.unit == "s")
    assert list(chart.values) == ["network", "booster"]
    assert all(f"{seconds:.3f}" in printed for seconds in chart.values.values())
