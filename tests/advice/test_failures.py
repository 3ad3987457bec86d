"""Which statements a failure takes with it, from evidence made by hand."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lessongrader.advice.failures import Failures
from lessongrader.evidence.collected import Evidence, Incident
from lessongrader.evidence.records import Raised, Site
from lessongrader.intake.submission import Cell, Step, Submission
from lessongrader.run.limits import Limits


def traced(cells, errors=(), incidents=()):
    submission = Submission(
        name="a.ipynb",
        kind="notebook",
        cells=[Cell(number=at, kind="code", source=s) for at, s in enumerate(cells, 1)],
        steps=[Step(cell=at, source=s) for at, s in enumerate(cells, 1)],
        passages=(),
        side_files={},
    )
    return Failures(submission, Evidence(records=errors, incidents=incidents), Limits())


def raised(step, line, error="ValueError", message="no"):
    return Raised(site=Site(step=step, line=line, running=step), error=error, message=message)


@pytest.mark.parametrize(
    ("lost", "later", "is_affected"),
    [
        ("x = x / 255", "model.fit(x)", True),
        ("x /= 255", "model.fit(x)", True),
        ("x[:] = 0", "y = x + 1\nmodel.fit(y)", True),
        ("model.add(layer)", "model.fit(x)", True),
        ("x = 1", "def train():\n    model.fit(x)\ntrain()", True),
        ("x = 1", "%time model.fit(x)", True),
        ("x = 1", "x = 2\nmodel.fit(x)", False),
        ("i = 1", "for i in range(3):\n    model.fit(x[i])", False),
        ("model.summary()", "model.fit(x)", False),
        ("import numpy as np", "model.fit(np.array(x))", False),
        ("np.append(x, 1)", "model.fit(np.array(x))", False),
    ],
)
def test_a_later_statement_is_affected_by_the_names_that_it_uses(lost, later, is_affected):
    failures = traced(["import numpy as np", f"oops()\n{lost}", later], [raised(1, 1)])
    assert (failures.statements[-1] in failures.affected) == is_affected


def test_a_failed_import_takes_only_its_own_name():
    error = raised(0, 1, "ModuleNotFoundError", "No module named 'cv2'")
    assert set(traced(["import numpy as np, cv2, os\nx = 1"], [error]).undone) == {"cv2"}


def test_a_file_that_was_never_saved_follows_from_the_earlier_error():
    missing = raised(1, 1, "ValueError", "File not found: filepath=net.keras.")
    failures = traced(["oops()\nm.save('net.keras')", "load('net.keras')"], [raised(0, 1), missing])
    assert [each.cell for each in failures.problems()] == [1]


def test_a_limit_is_the_students_only_for_what_needs_the_slow_statement():
    cells = ["quick.fit(x)\nslow.fit(x)", "slow.predict(x)", "other.fit(x)"]
    lost = traced(cells, incidents=[Incident(cause="cell-time", step=0, line=2, fatal=True)]).lost
    assert [all(f.environment for f in causes) for causes in lost.values()] == [False, False, True]


PIECES = ["x = y", "import a, b", "def f(:", "f(x)", "!ls", "%%time", "  y", "\x00", "(" * 300, "#"]
PLACES = st.tuples(st.integers(0, 4), st.integers(0, 5))
KINDS = st.sampled_from(["NameError", "SyntaxError", "ImportError", "KeyboardInterrupt"])


@settings(derandomize=True, deadline=None, max_examples=200)
@given(
    st.lists(st.lists(st.sampled_from(PIECES), min_size=1).map("\n".join), max_size=4),
    st.lists(st.tuples(PLACES, KINDS), max_size=4),
    st.none() | st.integers(0, 4),
)
def test_any_code_and_any_record_can_be_traced(cells, errors, killed):
    records = [raised(*at, kind, "name 'x' is not defined") for at, kind in errors]
    failures = traced(cells, records, [Incident(cause="memory", step=killed, fatal=True)])
    assert all(failures.lost.values())
    assert "limit" in [each.kind for each in failures.problems()]
