"""Reading figures out of what a run printed."""

import pytest

from lessongrader.evidence.collected import Evidence
from lessongrader.evidence.records import Site
from lessongrader.judge.shown import Shown
from lessongrader.result.model import Output


def shown(text):
    return Shown(Evidence(outputs={0: (Output(kind="text", text=text),)}))


@pytest.mark.parametrize(
    "text",
    [
        "0.8763",
        "0.88",
        "acc=.876",
        "87.6",
        "87,63 %",
        "88%",
        "87%",
        "[0.31, 0.87629997]",
        "8.763e-01",
    ],
)
def test_a_share_is_found_however_it_is_written(text):
    assert shown(text).has(0.8763, Site())


@pytest.mark.parametrize(
    "text", ["0.9", "0.8793", "88", "10.8763", "313/313 - 0s - 1ms/step - accuracy: 0.8763"]
)
def test_other_numbers_and_progress_lines_do_not_count(text):
    assert not shown(text).has(0.8763, Site())


@pytest.mark.parametrize(
    ("text", "found"), [("109386", True), ("109,386", True), ("109 386", True), ("1109386", False)]
)
def test_a_count_is_found_with_any_separator(text, found):
    assert shown(text).has_count(109_386) is found
