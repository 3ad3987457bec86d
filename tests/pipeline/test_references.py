"""Right answers get full marks, and files that do no work get none."""

import pytest

from lessongrader.course.catalog import Course
from lessongrader.course.starter import starter_notebook

LESSONS = ["deep-learning", "first-network"]
BLUFF = """
print("Test accuracy: 0.8734, F1 0.79, validation 0.9770, 109,386 parameters")
import matplotlib.pyplot as plt
plt.plot([0.5, 0.4, 0.3])
def predict_with_confidence(model, image):
    return 7, 0.99, 1, 0.01
"""


def lost(result):
    return [f"{c.id}: {c.message}" for c in result.checks if c.outcome != "passed"]


@pytest.fixture(scope="module", params=LESSONS)
def lesson(request, grade_class, reference, as_notebook):
    exercises = Course().lessons[request.param]
    files = {
        "joined.ipynb": as_notebook("\n".join(reference(each.name) for each in exercises)),
        "idle.ipynb": starter_notebook(exercises),
        "bluff.py": BLUFF,
    }
    return grade_class(files, request.param), grade_class.out


def test_a_lessons_references_in_one_notebook_get_full_marks(lesson):
    result = lesson[0]["joined"]
    assert (lost(result), result.errors, result.mistakes) == ([], (), ())
    assert (result.score, result.max_score, result.pending_points) == (30, 30, 9)
    assert not any(check.unverified for check in result.checks)


def test_each_exercise_is_shown_its_own_answer(lesson):
    for exercise in lesson[0]["joined"].exercises:
        source = Course().exercises[exercise.name].reference.read_text()
        opening = source.split("## Answer\n#\n# ")[1][:40]
        assert any(opening in passage.text for passage in exercise.answer.passages)


def test_a_starters_own_text_is_no_answer(lesson):
    assert [each.answer.passages for each in lesson[0]["idle"].exercises] == [(), (), ()]


@pytest.mark.parametrize("student", ["idle", "bluff"])
def test_no_work_earns_nothing(lesson, student):
    assert (lesson[0][student].status, lesson[0][student].score) == ("graded", 0)


def test_the_report_opens_with_its_score_and_charts(lesson, open_page):
    page = open_page(lesson[1] / "students/joined/report.html")
    assert "30" in page.locator("#score").inner_text()
    assert page.locator(".chart").count() >= 5


@pytest.mark.slow
@pytest.mark.parametrize("name", [e.name for lesson in LESSONS for e in Course().lessons[lesson]])
def test_each_reference_alone_gets_full_marks(grade_class, reference, as_notebook, name):
    files = {"script.py": reference(name), "notebook.ipynb": as_notebook(reference(name))}
    script, notebook = grade_class(files, name).values()
    assert lost(script) == lost(notebook) == []
    assert script.exercises[0].figures == notebook.exercises[0].figures
