"""Which files of a hand-in are run together, and in what order the ways are tried."""

import pytest

from lessongrader.course.catalog import Course
from lessongrader.intake.handin import HandIn
from lessongrader.intake.loading import readings


def ways(path, assignment="perceptron"):
    found = readings(HandIn.of(path), Course().assignment(assignment))
    return {" + ".join(each.paths): each.leaves_out_a_version for each in found}


def attempts(*names):
    return {name: f"def gate(name):\n    return {n}" for n, name in enumerate(names)}


@pytest.mark.parametrize(
    ("meant", "other"),
    [
        ("hw_final.py", "hw_first_try.py"),
        ("HW-Final.py", "hw.py"),
        ("hwV10.py", "hwV9.py"),
        ("hw_v1.10.py", "hw_v1.2.py"),
        ("hw_final_v2.py", "hw_v1.py"),
        ("answer.py", "old/perceptron.py"),
        ("attempt 2/hw.py", "attempt 1/hw.py"),
    ],
)
def test_a_version_that_is_plainly_meant_is_the_only_one_tried(build, meant, other):
    assert ways(build.folder(attempts(meant, other))) == {meant: True}


@pytest.mark.parametrize(
    "names",
    [
        ("hw.py", "hw_v1.py"),
        ("hw.py", "hw (1).py"),
        ("hw_final.py", "hw_fixed.py"),
        ("hw_final.py", "hw_v2.py"),
        ("hw_final.py", "hw_final2.py"),
        ("tarea.py", "entrega.py"),
        ("1/hw.py", "2/hw.py"),
    ],
)
def test_where_the_names_do_not_tell_each_is_tried_alone_and_then_all(build, names):
    *alone, (together, flagged) = ways(build.folder(attempts(*names))).items()
    assert dict(alone) == dict.fromkeys(names, True)
    assert (set(together.split(" + ")), flagged) == (set(names), False)


@pytest.mark.parametrize("names", [("ex1.py", "ex2.py"), ("fashion.py", "sizes.py")])
def test_parts_run_once_and_together_however_much_they_share(build, names):
    files = {name: f"x = load()\nx = x / 255\nfit(x, {name!r})" for name in names}
    assert ways(build.folder(files), "first-network") == {" + ".join(names): False}


def test_a_part_has_versions_of_its_own(build):
    files = {"ex1.py": "a = 1", "ex2_v1.py": "b = 1", "ex2_v2.py": "b = 2"}
    assert ways(build.folder(files)) == {"ex1.py + ex2_v2.py": True}


def test_a_starter_an_export_and_a_tool_are_no_versions(build):
    files = {
        "hw.ipynb": build.notebook("%matplotlib inline\nimport os", "a = 1  # why"),
        "hw.py": "get_ipython().run_line_magic('matplotlib', 'inline')\nimport os\n\na = 1",
        "starter.py": "import lessongrader; lessongrader.record('neuron')\nlessongrader.feedback()",
        "download.py": "fetch('data')",
    }
    assert next(iter(ways(build.folder(files)).items())) == ("hw.ipynb", False)


def test_a_damaged_file_may_be_the_version_that_was_meant(build):
    assert ways(build.folder({"hw.ipynb": '{"cells', "a.py": "a = 1"})) == {"a.py": True}
