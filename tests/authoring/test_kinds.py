"""Model-written answers to the templates' tasks, in varied styles, are judged rightly.

A wrong answer opens with the checks that it fails, and the mistakes that must be named.
"""

import re
from functools import cache

import pytest

from lessongrader import bundled
from lessongrader.authoring.scaffold import scaffold
from lessongrader.result.model import Outcome

ANSWERS = bundled.ROOT / "fixtures/submissions/kinds"


@pytest.fixture(scope="module")
def graded(tmp_path_factory, grade_class):
    @cache
    def grade(kind):
        scaffold(root := tmp_path_factory.mktemp("course"), "kinds", kind, kind)
        files = {path.name: path.read_text() for path in (ANSWERS / kind).glob("*.py")}
        return grade_class(files, kind, course=root)

    return grade


def stated(what, source):
    return {name for line in re.findall(f"# {what}: (.*)", source) for name in line.split(", ")}


@pytest.mark.slow
@pytest.mark.parametrize(
    "answer", sorted(ANSWERS.glob("*/*.py")), ids=lambda path: f"{path.parent.name}/{path.stem}"
)
def test_an_answer_loses_just_the_points_that_it_should(answer, graded):
    result, source = graded(answer.parent.name)[answer.stem], answer.read_text()
    lost = {c.id.partition("/")[2]: c.message for c in result.checks if c.points < c.max_points}
    assert (result.errors, result.attention) == ((), ())
    assert Outcome.UNDECIDED not in {check.outcome for check in result.checks}, lost
    assert set(lost) == stated("Fails", source), lost
    assert {mistake.id for mistake in result.mistakes} == stated("Mistakes", source)
