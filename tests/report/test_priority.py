import pytest

from lessongrader.report.priority import first_fix
from lessongrader.result.model import Measurement, Outcome, Problem

RAISED = Problem(kind="exception", message="NameError", cell=2)
LOW = Measurement(label="accuracy", measured=0.5, low=0.8, ok=False)


def test_the_costliest_check_comes_first_under_the_name_of_its_mistake(result):
    fix = first_fix(result)
    assert (fix.title, fix.cause) == ("The inputs were not scaled", result.checks[2])


@pytest.mark.parametrize(
    ("found", "blamed"),
    [
        ({}, True),
        ({"cell": 3}, True),
        ({"cell": 1}, False),
        ({"mistake": "unscaled-input"}, False),
        ({"cell": 3, "measurements": (LOW,)}, False),
    ],
)
def test_an_exception_comes_first_only_where_it_may_have_cost_points(
    result, make_check, found, blamed
):
    check = make_check("Trains.", Outcome.FAILED, 0, 2, **found)
    fix = first_fix(result.model_copy(update={"checks": (check,), "errors": (RAISED,)}))
    assert fix.cause == (RAISED if blamed else check)


def test_a_crash_comes_before_an_earlier_exception(result):
    crash = Problem(kind="crash", message="The kernel died.", cell=5)
    assert first_fix(result.model_copy(update={"errors": (RAISED, crash)})).cause == crash


def test_nothing_comes_first_when_no_points_were_lost(result):
    passed = result.model_copy(update={"checks": result.checks[:1], "errors": (RAISED,)})
    assert first_fix(passed) is None
