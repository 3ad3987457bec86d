"""A listing that spells module names with capitals is told so."""

import pytest

from lessongrader.evidence.records import Raised
from lessongrader.feedback.diagnosis import hint


@pytest.mark.parametrize(
    ("message", "name"),
    [
        ("No module named 'TensorFlow'", "TensorFlow"),
        ("No module named 'tensorflow.Keras'", "Keras"),
        ("cannot import name 'Keras' from 'tensorflow' (unknown location)", "Keras"),
        ("module 'tensorflow' has no attribute 'Keras'", "Keras"),
    ],
)
def test_the_hint_gives_the_spelling(message, name):
    assert f"write {name.lower()}, not {name}" in hint(Raised(error="Error", message=message))
