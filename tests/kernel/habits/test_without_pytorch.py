"""What becomes of PyTorch's code where the extra is not installed."""

from importlib.util import find_spec
from pathlib import Path

import pytest

ANSWER = Path(__file__).parents[2] / "pytorch/samples/valid/tutorial.py"
BACKEND = """
import os
os.environ["KERAS_BACKEND"] = "torch"
import keras
print(keras.backend.backend())
"""


@pytest.fixture(scope="module")
def results(grade_class):
    files = {"answer.py": ANSWER.read_text(), "backend.py": BACKEND}
    return grade_class(files, "digit-classifier")


@pytest.mark.skipif(bool(find_spec("torch")), reason="needs an environment without torch")
def test_its_points_are_undecided_and_the_instructor_is_told_what_to_install(results):
    result = results["answer"]
    assert result.undecided_points == result.max_score
    assert "lessongrader[torch]" in result.errors[0].hint


def test_another_backend_for_keras_gets_a_note(results):
    result = results["backend"]
    assert any("KERAS_BACKEND" in note for note in result.notes)
    assert [output.text.strip() for output in result.cells[0].outputs] == ["tensorflow"]
