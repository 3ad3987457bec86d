"""Function exercises, from the submission to the result."""

import numpy as np
import pytest

from lessongrader.checks import Call
from lessongrader.course.catalog import Course
from lessongrader.result.model import Outcome

ENDLESS = "\ndef relu(z):\n    while z.size == 33:\n        pass\n    return z * (z > 0)\n"
EASIER_INPUTS = """
import numpy as np
from lessongrader.course.cases import Cases
honest = Cases.inputs
Cases.inputs = lambda self: [{"z": np.zeros_like(each["z"])} for each in honest(self)]
sigmoid = lambda z: z + 0.5
"""


def test_every_sample_of_the_exercises_that_train_nothing_is_judged_as_labelled(cli):
    untrained = [name for name, each in Course().exercises.items() if not each.settings.datasets]
    done = cli("verify", *untrained)
    assert done.returncode == 0, done.stdout
    assert done.stdout.count("submissions, ok") == len(untrained) == 8


@pytest.fixture(scope="module")
def lesson(grade_class, reference, as_notebook):
    whole = "\n".join(reference(each.name) for each in Course().lessons["foundations"])
    files = {
        "whole.ipynb": as_notebook(whole),
        "columns.py": reference("activations").replace("axis=-1", "axis=0"),
        "endless.py": reference("activations") + ENDLESS,
        "lists.py": "def weighted_sum(x, w, b):\n    return sum(w.pop() * v for v in x[::-1]) + b",
        "easier.py": EASIER_INPUTS,
    }
    return grade_class(files, "foundations", jobs=1)


def check(result, name):
    return next(each for each in result.checks if each.id == name)


def test_one_notebook_answers_the_lesson_and_each_answer_is_found(lesson):
    result = lesson["whole"]
    assert result.score == result.max_score == 60
    dropout = result.exercises[-1].answer.passages
    assert any("thinned networks" in each.text for each in dropout)
    assert not any("XOR" in each.text for each in dropout)


def test_feedback_shows_the_smallest_failing_input_and_where_the_function_is(lesson):
    result = lesson["columns"]
    softmax = check(result, "activations/softmax")
    assert softmax.message.startswith("softmax(z=[[1, 2], [0, -3]]) returned [[0.731059, 0.993307]")
    assert "[[0.268941, 0.731059], [0.952574, 0.0474259]] is right" in softmax.message
    assert result.cells[0].source.splitlines()[softmax.line - 1] == "def softmax(z):"
    assert [each.title for each in result.mistakes] == ["Softmax over the wrong axis"]


def test_a_function_that_never_returns_costs_only_its_own_points(lesson):
    result = lesson["endless"]
    assert "had not returned" in check(result, "activations/rectifiers").message
    assert result.score == 9


def test_the_input_that_is_quoted_is_one_that_fails(lesson):
    # The smallest inputs come after the one on which it hangs, and were never tried.
    message = check(lesson["endless"], "activations/rectifiers").message
    assert message.startswith("relu(z=[-4, -3.75, -3.5,")
    assert "3.75, 4]) raised TimeoutError" in message
    assert "passed as NumPy arrays" in check(lesson["lists"], "perceptron/weighted-sum").message
    call = Call("perceptron", {"x": np.arange(20.0), "b": -3 - 2**-12}, 1, None)
    assert str(call) == f"perceptron(x={list(range(20))}, b=-3.000244140625)"


def test_the_run_cannot_choose_its_own_inputs(lesson):
    assert check(lesson["easier"], "activations/squashing").outcome is Outcome.FAILED


def test_several_questions_get_one_mark():
    concepts = Course().exercises["concepts"]
    assert [each.points for each in concepts.questions] == [2] * 5
    assert concepts.question.points == 10
    assert concepts.question.text.splitlines()[3].startswith("4. What does softmax do")
