"""One statement that ends the run must not take the rest with it.

The batch runs as under Landlock's fourth version (Ubuntu 24.04), which cannot scope signals.
"""

import pytest

OLDER_LANDLOCK = "import py_landlock.landlock as m; m.get_abi_version = lambda: 4"
DEFINE = """import numpy as np
def neuron(inputs, weights, bias):
    return 1 / (1 + np.exp(-(np.dot(inputs, weights) + bias)))
"""
SHOW = """for inputs in ([1, 0, 1], [1, 1, 1]):
    print(f"{neuron(inputs, [0.5, 0.3, 0.8], -0.2):.4f}")
"""
HOARD = "kept = []\nwhile True:\n    kept.append(np.ones(2_000_000))\n"
CRASH = "__import__('ctypes').string_at(0)\n"
DEAF = "import signal\nsignal.signal(2, signal.SIG_IGN)\nsum(range(10**12))\n"
STOPS_ITS_CHILD = """import subprocess
child = subprocess.Popen(["sleep", "99"])
child.terminate()
assert child.wait() == -15
"""


@pytest.fixture(scope="module")
def graded(grade_class, as_notebook, tmp_path_factory):
    files = {
        "memory.py": DEFINE + SHOW + HOARD,
        "deaf.py": DEFINE + DEAF + SHOW,
        "one-cell.ipynb": as_notebook(f"# %%\n{DEFINE}{SHOW}{CRASH}print('not reached')\n"),
        "twice.py": CRASH + DEFINE + CRASH + SHOW,
        "wrong.py": DEFINE.replace("+ bias", "") + CRASH + SHOW,
        "reused.py": DEFINE + SHOW + "neuron = neuron([1], [1], 0)\n",
        "redefined.py": DEFINE + SHOW + "def neuron(*_):\n    return 0\n",
        "child.py": DEFINE + SHOW + STOPS_ITS_CHILD,
    }
    site = tmp_path_factory.mktemp("site")
    (site / "sitecustomize.py").write_text(OLDER_LANDLOCK)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYTHONPATH", str(site))
        return grade_class(files, "neuron", time_limit=2, memory_limit=700)


@pytest.mark.parametrize(
    ("name", "told", "lines"),
    [
        ("memory", "memory limit", [7]),
        ("deaf", "time limit", [6]),
        ("one-cell", "signal 11", [6]),
        ("twice", "signal 11", [1, 5]),
    ],
)
def test_the_work_around_a_runaway_keeps_its_marks(graded, name, told, lines):
    result = graded[name]
    assert result.score == result.max_score
    assert [error.line for error in result.errors] == lines
    assert all(told in e.message and "the rest still ran" in e.message for e in result.errors)


def test_wrong_work_is_judged_and_not_left_undecided(graded):
    assert (graded["wrong"].score, graded["wrong"].undecided_points) == (0, 0)


def test_a_function_outlives_its_name_but_not_a_new_definition(graded):
    assert graded["reused"].score == graded["reused"].max_score > graded["redefined"].score


def test_a_run_can_stop_its_own_child(graded):
    assert graded["child"].errors == ()
