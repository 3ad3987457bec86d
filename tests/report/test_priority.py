from lessongrader.report.priority import first_fix, with_first_fix
from lessongrader.result.model import Outcome, Problem

RAISED = Problem(kind="exception", message="NameError", cell=2)


def having(result, *checks):
    return result.model_copy(update={"checks": checks, "errors": (RAISED,)})


def test_the_costliest_check_comes_first_under_the_name_of_its_mistake(result):
    fix = first_fix(result)
    assert (fix.title, fix.cause) == ("The inputs were not scaled", result.checks[2])


def test_a_check_counts_with_those_that_it_blocks(result, make_check):
    root = make_check("Trains.", Outcome.FAILED, 0, 1)
    blocked = make_check("Scores.", Outcome.BLOCKED, 0, 5, follows=root.id)
    fix = first_fix(having(result, make_check("Plots.", Outcome.FAILED, 0, 3), root, blocked))
    assert (fix.cause, fix.points) == (root, 6)


def test_an_error_comes_first_only_if_it_cost_most(result, make_check):
    caused = make_check("Trains.", Outcome.FAILED, 0, 2, error=0)
    less, more = (make_check("Plots.", Outcome.FAILED, 0, points) for points in (1, 3))
    assert first_fix(having(result, less, caused)).cause == RAISED
    assert first_fix(having(result, more, caused)).cause == more


def test_a_hidden_check_gives_way_to_an_open_one(result, make_check):
    hidden = make_check("Hidden.", Outcome.FAILED, 0, 5, hidden=True)
    shown = make_check("Open.", Outcome.FAILED, 0, 1)
    assert first_fix(having(result, hidden, shown)).cause == shown


def test_nothing_comes_first_when_no_points_were_lost(result):
    assert with_first_fix(having(result, result.checks[0])).first_fix is None


def test_the_published_fix_has_the_keys_of_the_contract(result):
    assert with_first_fix(result).model_dump()["first_fix"] == {
        "title": "The inputs were not scaled",
        "message": result.checks[2].message,
        "fix": result.checks[2].hint,
        "file": "lesson.ipynb",
        "cell": 2,
        "line": 5,
        "points": 2,
    }
