"""Model-written PyTorch answers to digit-classifier are judged as their Keras twins are."""

from pathlib import Path

import pytest

from lessongrader.authoring import scaffold
from lessongrader.authoring.samples import Edit, Edits, Sample
from lessongrader.authoring.verify import faults
from lessongrader.course.catalog import Course
from lessongrader.course.settings import read_settings

SAMPLES = Path(__file__).with_name("samples")
RIGHT = {path.stem: path.read_text() for path in sorted(SAMPLES.glob("valid/*.py"))}
WRONG = read_settings(SAMPLES / "edits.toml", Edits).wrong
EXERCISE = Course().exercises["digit-classifier"]


def edited(edit):
    source = RIGHT[Path(edit.base).stem]
    for old, new in edit.replace:
        assert old in source
        source = source.replace(old, new)
    return source


@pytest.fixture(scope="module")
def results(grade_class):
    sources = RIGHT | {name: edited(edit) for name, edit in WRONG.items()}
    return grade_class({f"{name}.py": text for name, text in sources.items()}, EXERCISE.name)


@pytest.mark.parametrize("name", RIGHT)
def test_a_right_answer_earns_everything_by_recomputed_scores(results, name):
    result = results[name]
    assert not list(faults(Sample(EXERCISE, name, SAMPLES, Edit()), result))
    assert not result.errors
    assert not any(check.unverified for check in result.checks)


@pytest.mark.parametrize("name", WRONG)
def test_a_wrong_answer_loses_the_points_of_its_mistake(results, name):
    assert not list(faults(Sample(EXERCISE, name, SAMPLES, WRONG[name]), results[name]))


def test_a_mistake_is_shown_at_its_line_and_mended_in_pytorchs_words(results):
    for name, code, words in (
        ("softmax-before-the-loss", "nn.Softmax()", "CrossEntropyLoss"),
        ("model-built-again", "torch.optim.Adam", "model.parameters()"),
        ("validated-on-test", "model(images)", "random_split"),
        ("sigmoid-output", "nn.Sigmoid()", "nn.Linear"),
    ):
        (mistake,) = results[name].mistakes
        assert code in edited(WRONG[name]).splitlines()[mistake.line - 1]
        assert words in mistake.fix


def test_the_template_passes_verify(tmp_path, cli):
    scaffold.scaffold(tmp_path, "first", "loop", "pytorch")
    assert "loop: 6 submissions, ok" in cli("verify", "--course", tmp_path).stdout
