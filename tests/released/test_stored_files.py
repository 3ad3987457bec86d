"""What users stored with version 0.1.0 opens whole."""

import csv
import json
import shutil
from pathlib import Path

import pytest

import lessongrader
from lessongrader.course.catalog import Course
from lessongrader.export.uploads import export
from lessongrader.pipeline import folder
from lessongrader.pipeline.roll import read_roll

HERE = Path(__file__).parent
RESULTS = sorted(HERE.glob("graded/*/students/*"))


def leaves(value, path=()):
    if isinstance(value, dict | list):
        for key, each in value.items() if isinstance(value, dict) else enumerate(value):
            yield from leaves(each, (*path, key))
    else:
        yield path, value


def lost(path, opened):
    stored = json.loads(path.read_bytes())
    return set(leaves(stored)) - set(leaves(json.loads(opened.model_dump_json())))


def grades(out):
    with (out / "grades.csv").open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


@pytest.mark.parametrize("own", RESULTS, ids=lambda own: own.name)
def test_a_result_keeps_every_value(own):
    assert not lost(own / "result.json", folder.read_result(own))


@pytest.mark.parametrize("name", ["plants", "concepts"])
def test_the_class_list_keeps_every_value(name):
    out = HERE / "graded" / name
    assert not lost(out / "class.json", read_roll(out))


@pytest.mark.parametrize(
    ("name", "comments"),
    [
        ("plants", {"one_101": ["Clear."], "two_102": ["not the reason.", "Validated, at least."]}),
        ("concepts", {"one": ["The fourth answer is thin."]}),
    ],
)
def test_a_marked_class_keeps_its_grades_and_comments(tmp_path, name, comments):
    out = shutil.copytree(HERE / "graded" / name, tmp_path / name)
    export(out)
    for before, after in zip(grades(HERE / "graded" / name), grades(out), strict=True):
        del before["note"]
        assert before.items() <= after.items()
    for student, given in comments.items():
        report = (out / "students" / student / "report.html").read_text(encoding="utf-8")
        assert all(comment in report for comment in given)


def test_a_course_opens():
    [exercise] = Course(HERE / "course").assignment("botany").exercises
    assert (exercise.name, exercise.title) == ("plants", "Fern or moss")


def test_a_course_is_graded_by_its_stored_bands(tmp_path):
    reference = HERE / "course/reference/botany/plants.py"
    options = lessongrader.Options(course=HERE / "course")
    result = lessongrader.grade(reference, "plants", tmp_path, options)
    assert (result.score, result.max_score) == (4, 4)
    assert 0.7924 in [each.low for check in result.checks for each in check.measurements]
