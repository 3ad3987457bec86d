"""Hand-ins with several files, and what one hand-in's run may tell another."""

import pytest

SUM = "def weighted_sum(x, w, b):\n    return sum(x * w) + b\n"
REST = """
def perceptron(x, w, b):
    return int(sum(x * w) + b >= 0)
def gate(name):
    return {"and": ([1, 1], -2), "or": ([1, 1], -1), "nand": ([-1, -1], 1)}[name]
"""
RIGHT = SUM + REST
WRONG = RIGHT.replace(" + b", "")
WARNS = "import warnings\nwarnings.warn('odd')  # {}\nprint(__file__)\n"
FLAG = ("several-versions",)


@pytest.fixture(scope="module")
def graded(grade_class, as_notebook):
    files = {
        "final/hw_final.py": RIGHT,
        "final/hw_first_try.py": WRONG,
        "unclear/hw.py": RIGHT,
        "unclear/hw_v1.py": WRONG + "print('longer')\n",
        "shorter/hw_v1.py": RIGHT + "weighted_sum = lambda *_: 0\n",
        "shorter/hw_v2.py": RIGHT,
        "jotting/solution.py": RIGHT,
        "jotting/hw.ipynb": as_notebook("import numpy as np\nnp.dot([1, 2], [3, 4])"),
        "tried-out/solution.py": RIGHT,
        "tried-out/demo.ipynb": as_notebook("import solution\nsolution.gate('or')"),
        "parts/sums.py": SUM,
        "parts/gates.ipynb": as_notebook(REST),
        "clash/a/sums.py": SUM + "import settings\n",
        "clash/a/settings.py": "SIZE = 1\n",
        "clash/b/gates.py": REST + "import settings\n",
        "clash/b/settings.py": "SIZE = 2\n",
        "meant-is-wrong/hw_v1.py": RIGHT,
        "meant-is-wrong/hw_v2.py": WRONG,
        "light.py": RIGHT + "import sys\nprint('tensor' + 'flow' in sys.modules)\n",
        "writer-ana.py": RIGHT + WARNS.format("Ana's remark"),
        "writer-ben.py": RIGHT + WARNS.format("Ben's remark"),
    }
    return grade_class(files, "perceptron", jobs=1)


@pytest.mark.parametrize("name", ["final", "unclear", "shorter", "jotting"])
def test_the_meant_or_the_best_version_counts_and_the_instructor_is_told(graded, name):
    result = graded[name]
    assert (result.score, result.attention) == (result.max_score, FLAG)
    assert result.notes[1] == f"Ran {result.file}."


@pytest.mark.parametrize("name", ["parts", "tried-out"])
def test_parts_earn_their_marks_together(graded, name):
    result = graded[name]
    assert (result.score, result.attention, result.errors) == (result.max_score, (), ())


def test_a_part_that_could_not_be_run_beside_another_loses_nothing(graded):
    result = graded["clash"]
    assert 0 < result.undecided_points == result.max_score - result.score, result.notes
    assert "environment" in result.attention


def test_an_earlier_version_does_not_stand_in_for_the_meant_one(graded):
    result = graded["meant-is-wrong"]
    assert (result.file, result.attention) == ("hw_v2.py", FLAG)
    assert result.score < result.max_score


def test_a_shared_cache_entry_holds_nothing_of_the_other_student(graded):
    ben = graded["writer-ben"]
    assert ben.from_cache
    assert "UserWarning" in ben.cells[0].outputs[0].text
    assert "Ana's" not in ben.model_dump_json()
    assert "writer-ana" not in ben.model_dump_json()


def test_a_class_that_uses_no_framework_has_none_imported(graded):
    assert graded["light"].cells[0].outputs[0].text == "False\n"
