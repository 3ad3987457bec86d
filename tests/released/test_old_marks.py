"""Marks of version 0.1.0 go on counting after a regrade, though it finds other passages."""

import shutil
from pathlib import Path

import pytest

import lessongrader
from lessongrader.pipeline import folder
from lessongrader.pipeline.marks import read_marks

GRADED = Path(__file__).parent / "graded"


@pytest.mark.parametrize(("edit", "total"), [("hundred", 7.5), ("thousand", None)])
def test_one_mark_for_five_questions_counts_while_the_file_is_the_same(tmp_path, edit, total):
    out = shutil.copytree(GRADED / "concepts", tmp_path / "graded")
    own = folder.of_student(out, "one")
    source = folder.read_result(own).cells[0].source
    (tmp_path / "class").mkdir()
    (tmp_path / "class/one.py").write_text(source.replace("hundred", edit), encoding="utf-8")
    lessongrader.batch(tmp_path / "class", "concepts", out)
    result = folder.read_result(own)
    assert (len(result.exercises[0].answer.parts), result.total) == (5, total)
    mark = read_marks(out).get("one", "concepts")
    assert (mark.points, mark.comment) == (7.5, "The fourth answer is thin.")
    assert "a hundred layers" in mark.answer
