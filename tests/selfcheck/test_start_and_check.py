import subprocess
import sys
from contextlib import closing

import nbformat
import pytest

from lessongrader.course.catalog import Course
from lessongrader.errors import UsageError
from lessongrader.intake.loading import read
from lessongrader.pipeline.grading import Options
from lessongrader.selfcheck import workspace
from lessongrader.selfcheck.guess import assignment_of
from lessongrader.selfcheck.saved_file import results

COURSE = Course()


@pytest.mark.parametrize("script", [False, True])
@pytest.mark.parametrize("name", ["duel", "deep-learning"])
def test_a_starter_holds_each_task_a_place_for_each_answer_and_the_data(name, script, tmp_path):
    starter, data = workspace.start(name, tmp_path, script, None)
    text, exercises = starter.read_text(), COURSE.assignment(name).exercises
    assert all(exercise.title in text for exercise in exercises)
    assert text.count("*Your answer*") == len(exercises)
    assert data.read_bytes() == COURSE.datasets["churn"].file.read_bytes()
    assert assignment_of(read(starter.rename(starter.with_stem("x"))), "", COURSE) == name
    if not script:
        nbformat.validate(nbformat.reads(text, 4))


def test_each_of_several_questions_gets_its_own_place(tmp_path):
    (starter,) = workspace.start("concepts", tmp_path, False, None)
    assert starter.read_text().count("*Your answer to question") == 5


def test_start_overwrites_nothing(tmp_path):
    (tmp_path / "churn.csv").write_text("mine")
    starter, _ = workspace.start("duel", tmp_path, False, None)
    starter.write_text("mine")
    with pytest.raises(UsageError, match="exists"):
        workspace.start("duel", tmp_path, False, None)
    assert {path.read_text() for path in tmp_path.iterdir()} == {"mine"}


def test_a_starter_script_runs_in_plain_python(tmp_path):
    starter, _ = workspace.start("duel", tmp_path, True, None)
    done = subprocess.run([sys.executable, starter], capture_output=True, text=True, check=True)
    assert "lessongrader check" in done.stderr


@pytest.mark.parametrize(
    ("file", "folder", "source", "expected"),
    [
        ("My Fashion_MNIST (1).py", "", "x = 1", "fashion-mnist"),
        ("answer.py", "week-3-duel", "x = 1", "duel"),
        ("duel.py", "", f"# {COURSE.exercises['model-sizes'].title}\nx = 1", "model-sizes"),
        ("duel_and_training_curves.py", "", "x = 1", "deep-learning"),
        ("duelling.py", "", "# lessongrader.record('duel')\nx = 1", None),
        ("duel_model_sizes.py", "", "x = 1", None),
    ],
)
def test_the_assignment_is_worked_out_only_where_it_is_plain(
    file, folder, source, expected, tmp_path
):
    (tmp_path / file).write_text(source)
    if expected:
        assert assignment_of(read(tmp_path / file), folder, COURSE) == expected
    else:
        with pytest.raises(UsageError, match="pass --assignment"):
            assignment_of(read(tmp_path / file), folder, COURSE)


@pytest.mark.slow
def test_watch_checks_each_save_and_outlives_a_damaged_file(packed, tmp_path):
    answer = tmp_path / "answer.py"
    answer.write_text("print(42)")
    options = Options(cache=False, course=packed.course)
    with closing(results(tmp_path, None, tmp_path / "feedback", options, watch=True)) as checked:
        assert next(checked).score == 1
        answer.write_text("")
        assert next(checked).status == "ungradable"
        answer.write_text(
            "import os\nassert not os.path.exists('feedback')\nhalve = lambda n: n / 2"
        )
        last = next(checked)
        assert (last.score, last.errors) == (4.5, ())
