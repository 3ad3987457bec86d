"""`reference`: the instructor's answer key."""

import pytest

from lessongrader.course.catalog import Course
from lessongrader.course.settings import Claim
from lessongrader.pipeline.ungraded import ungraded
from lessongrader.report.answer_key import Solution, render
from lessongrader.result.model import Answer, ExerciseResult, Status

NEURON = Course().assignment("neuron")


def test_the_key_sets_claims_beside_a_real_run(cli, tmp_path, open_page):
    done = cli("reference", "neuron", "-o", tmp_path, "--device", "cpu")
    assert done.returncode == 0, done.stderr
    page = open_page(tmp_path / "neuron.html")
    assert "CPU" in page.inner_text("header table")
    misprint = page.locator(".claims tr", has_text="83.46%").inner_text()
    assert "0.8022" in misprint and "below the claim" in misprint
    assert "The friend matters most" in page.inner_text(".answer")
    assert "[0, 0, 0]: 0.4502" in page.inner_text(".printed")


def test_a_reading_says_on_which_side_of_the_claim_it_lies():
    figures = {"a": 0.87, "b": 0.88, "c": 0.91}
    answer = Answer(question="", max_points=0, rubric=(), passages=())
    exercise = ExerciseResult(
        name="", title="", score=0, max_score=0, answer=answer, figures=figures
    )
    result = ungraded("", NEURON, Status.GRADER_ERROR, "<b>It broke.", 0)
    claim = Claim(text="88 to 90%", figures=("a", "b", "c", "d"), low=0.88, high=0.9)
    solution = Solution(result.model_copy(update={"exercises": (exercise,)}), "", [claim])
    assert [each.side for each in solution.readings(claim)] == ["below", "within", "above", None]
    page = render("Title", [solution], 1)
    assert "not measured" in page and "lacks full marks" in page and "&lt;b&gt;It broke." in page


@pytest.mark.parametrize(("gap", "is_contradicted"), [(0.01, False), (0.08, True)])
def test_the_key_says_when_its_run_contradicts_the_model_answer(gap, is_contradicted):
    answer = Answer(question="", max_points=0, rubric=(), passages=())
    exercise = ExerciseResult(
        name="", title="", score=0, max_score=0, answer=answer, figures={"a": 0.8 + gap, "b": 0.8}
    )
    result = ungraded("", NEURON, Status.GRADER_ERROR, "", 0)
    tie = Claim(text="They tie.", figures=("a",), minus="b", low=-0.05, high=0.05, by="answer")
    solution = Solution(result.model_copy(update={"exercises": (exercise,)}), "A tie.", [tie])
    assert ("does not bear out" in render("Title", [solution], 1)) == is_contradicted


@pytest.mark.slow
@pytest.mark.parametrize("lesson", Course().lessons)
def test_every_claim_of_the_course_finds_its_figures(cli, tmp_path, lesson):
    assert cli("reference", lesson, "-o", tmp_path).returncode == 0
    assert "not measured" not in (tmp_path / f"{lesson}.html").read_text()
