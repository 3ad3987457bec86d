"""`new` starts a sound course, and whatever then breaks in it is named with its file and fix."""

import numpy as np
import pytest
from typer.main import get_command

from lessongrader.authoring.scaffold import scaffold
from lessongrader.cli.commands import app
from lessongrader.course.calibration import Calibration
from lessongrader.course.catalog import Course
from lessongrader.course.datasets import load_all
from lessongrader.errors import UsageError
from lessongrader.pipeline import preflight

COURSE = """\
[lessons]
trees = ["first-try"]

[datasets.plants]
title = "plants"
file = "plants.csv"
label = "kind"
ignore = ["id"]
classes = ["moss", "fern"]
"""
TABLE = 'id,height,kind,width\n"a,1",1.5,fern,2\nb,0.1,moss,3\n'
EXERCISE = "exercises/trees/first_try"


@pytest.fixture
def root(tmp_path):
    scaffold(tmp_path, "trees", "first-try")
    (tmp_path / "exercises/course.toml").write_text(COURSE)
    (tmp_path / "plants.csv").write_text(TABLE)
    edit(tmp_path / EXERCISE / "exercise.toml", '["mnist"]', '["plants"]')
    return tmp_path


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def load(root):
    course = Course(root)
    preflight.check(course, course.assignment("first-try"))
    return load_all(course.datasets)["plants"]


def contents(root):
    return {path: path.read_bytes() for path in root.rglob("*") if path.is_file()}


def test_a_table_may_have_named_labels_and_columns_to_ignore(root):
    data = load(root)
    assert (data.x.tolist(), data.y.tolist()) == ([[1.5, 2], [0.1, 3]], [1, 0])


@pytest.mark.parametrize(
    ("file", "old", "new", "told"),
    [
        ("exercises/course.toml", "label", "lable", "`datasets.plants.lable` is unknown"),
        ("exercises/course.toml", 'title = "plants"', "", "`datasets.plants.title` is missing"),
        ("exercises/course.toml", "plants.csv", "p.csv", "`datasets.plants.file` names no file"),
        ("exercises/course.toml", "datasets.plants", "datasets.p", "add `[datasets.plants]`"),
        ("exercises/course.toml", "trees", "My_Trees", "`lessons.My_Trees`"),
        ("exercises/course.toml", '"first-try"', '"first-try", "trees"', "Use each name once"),
        ("exercises/course.toml", "[lessons]", 'bundled = ["x"]\n[lessons]', "choose from"),
        ("exercises/course.toml", "[lessons]", "[lessons", "line 1"),
        ("plants.csv", "kind", "sort", "`label`, `text` and `ignore` must name"),
        ("plants.csv", "0.1", "0,1", "line 3 has more cells than the header"),
        ("plants.csv", "fern", "oak", "labels are moss, oak. List them under `classes`"),
        (f"{EXERCISE}/exercise.toml", "rubric", 'allows = ["overtraind"]\nrubric', "overtrained?"),
        (f"{EXERCISE}/exercise.toml", '["plants"]', '"plants"', "the key `datasets` is wrong"),
        (f"{EXERCISE}/task.md", "**Question", "Question", "end it with a paragraph like"),
        (f"{EXERCISE}/checks.py", "from lessongrader.checks import", "from import", "line 3"),
    ],
)
def test_an_error_names_the_file_and_the_fix(root, file, old, new, told):
    edit(root / file, old, new)
    with pytest.raises(UsageError) as caught:
        load(root)
    assert str(root / file) in str(caught.value)
    assert told in str(caught.value)


@pytest.mark.parametrize(
    ("changed", "told"),
    [
        ({"y_test": None}, "it lacks y_test"),
        ({"y_train": np.eye(2)}, "not one-hot"),
        ({"x_test": np.ones((2, 4))}, r"x_test has the shape \(2, 4\)"),
        ({"x_train": np.full((2, 3), np.nan)}, "x_train must hold finite numbers"),
        ({"y_train": np.array([1, 2])}, "number them from 0 to 1"),
        ({"x_train": np.full((2, 3), None)}, "Object arrays"),
    ],
)
def test_unfit_arrays_are_explained(root, changed, told):
    x, y = np.ones((2, 3)), np.arange(2)
    arrays = {"x_train": x, "y_train": y, "x_test": x, "y_test": y} | changed
    np.savez(root / "plants.npz", **{name: a for name, a in arrays.items() if a is not None})
    edit(root / "exercises/course.toml", "plants.csv", "plants.npz")
    with pytest.raises(UsageError, match=f"plants.npz.*{told}"):
        load(root)


def test_damaged_bands_are_explained(tmp_path):
    (file := tmp_path / "bands.json").write_text('{"runs": "many"}')
    with pytest.raises(UsageError, match=r"bands\.json: the key `runs`.*calibrate"):
        Calibration.read(file)


def test_new_adds_to_a_course_and_keeps_what_is_there(root):
    edit(root / "exercises/course.toml", "[lessons]", "[lessons]  # mine")
    before = contents(root)
    scaffold(root, "trees", "second-try")
    scaffold(root, "shrubs", "third-try")
    course = Course(root)
    assert [each.name for each in course.lessons["trees"]] == ["first-try", "second-try"]
    assert (course.assignment("third-try").title, course.assignment("shrubs").title) == (
        "Third try",
        "Shrubs",
    )
    assert set(course.datasets) == {"mnist", "plants"}
    assert "# mine" in course.file.read_text()
    assert [path for path in before if path.read_bytes() != before[path]] == [course.file]


@pytest.mark.parametrize(
    ("lesson", "name"),
    [("trees", "first-try"), ("other", "trees"), ("trees", "../up"), ("", "x"), ("trees", "kept")],
)
def test_new_writes_nothing_under_a_name_that_is_taken_or_unfit(root, lesson, name):
    (root / "reference/trees/kept.py").write_text("mine")
    before = contents(root)
    with pytest.raises(UsageError):
        scaffold(root, lesson, name)
    assert contents(root) == before


def test_every_command_that_reads_a_course_takes_it_as_an_option():
    commands = get_command(app).commands
    takes = {name for name, each in commands.items() if "course" in (p.name for p in each.params)}
    # These work from a folder of results or from a bundle.
    on_a_graded_class = {"review", "export", "drop", "move", "deadline", "extend", "adjust"}
    assert set(commands) - takes == {*on_a_graded_class, "ci", "autograde"}
