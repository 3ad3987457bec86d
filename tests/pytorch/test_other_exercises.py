"""A model-written PyTorch answer to each other bundled exercise that accepts one."""

from pathlib import Path

import pytest

from lessongrader.course.catalog import Course

ANSWERS = Path(__file__).with_name("samples") / "lessons"
PICTURES = Course().exercises["own-handwriting"].reference_folder / "digits"
ACCEPTING = {
    "basics": {"deeper-network", "own-handwriting"},
    "first-network": {"model-sizes"},
    "deep-learning": {"training-curves", "depth-vs-width", "duel"},
}


@pytest.mark.parametrize("lesson", ACCEPTING)
def test_it_earns_every_point(grade_class, lesson):
    files = {"ada/answer.py": (ANSWERS / f"{lesson.replace('-', '_')}.py").read_text()}
    files |= {f"ada/digits/{path.name}": path.read_bytes() for path in PICTURES.iterdir()}
    (result,) = grade_class(files, lesson).values()
    checks = [check for check in result.checks if check.exercise in ACCEPTING[lesson]]
    assert {check.exercise for check in checks} == ACCEPTING[lesson] and not result.errors
    assert not [(each.id, each.message) for each in checks if each.points < each.max_points]
