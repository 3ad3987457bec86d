import io

import pytest
from rich.console import Console

from lessongrader.report.terminal import print_class, print_result
from lessongrader.report.text import plain
from lessongrader.result.row import Row


def printed(show, subject, width=100):
    file = io.StringIO()
    show(Console(file=file, width=width, color_system=None), subject)
    return file.getvalue()


def test_a_result_gives_its_score_and_first_fix(result):
    text = printed(print_result, result)
    assert "student-01, Your first network: 4 / 10" in text
    assert "Fix first (cell 2, line 5): The network was trained on pixels" in text


def test_an_ungradable_result_gives_its_cause_and_no_score(ungradable):
    text = printed(print_result, ungradable)
    assert "ungradable\nCause: The file is a PDF." in text
    assert "/ 10" not in text


def test_a_large_class_is_summed_up_in_a_screenful(rows):
    text = printed(print_class, rows * 300)
    assert "900 students, 600 graded, median 7 / 10" in text
    assert "580 more" in text
    assert len(text.splitlines()) < 25


@pytest.mark.parametrize("width", [30, 2000])
def test_markup_escapes_and_workflow_commands_are_inert(hostile, width):
    text = printed(print_result, hostile, width) + printed(print_class, [Row.of(hostile)], width)
    assert "[/bold]" in text
    assert text == plain(text)
    assert "::" not in text
    assert "##[" not in text
