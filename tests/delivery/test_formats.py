"""What each service is told, from results that hold a student's worst text."""

import json
import os
import re
from pathlib import Path
from xml.etree import ElementTree

import jsonschema
import nbformat
import pytest
from markdown_it import MarkdownIt

from lessongrader.course.bundle import Bundle
from lessongrader.delivery import classroom50, github, gradescope, junit, unattended
from lessongrader.errors import UngradableError, UsageError
from lessongrader.result.model import (
    Answer,
    CheckResult,
    ExerciseResult,
    Problem,
    Result,
    ShownCell,
    Status,
)

HOSTILE = "50%\n\n::add-mask::x\r<img src=x></code> [a](b) ]]> \x00\x1b[31m\uffff"
SOURCES = ["x = 1", "x = 1", "y = 2\nz = 3"]


def check(outcome, points, **more):
    fields = {"id": outcome, "exercise": "e", "title": "A, b: c", "message": HOSTILE, **more}
    return CheckResult(outcome=outcome, points=points, max_points=1, **fields)


GRADED = Result(
    status="graded",
    student="s",
    assignment="e",
    title="Title",
    score=1.33,
    max_score=4,
    pending_points=0,
    file="my work,1.ipynb",
    exercises=[
        ExerciseResult(
            name="e",
            title="E",
            score=1.33,
            max_score=4,
            answer=Answer(question="?", max_points=0, rubric=(), passages=()),
        )
    ],
    checks=[
        check("passed", 1),
        check("partial", 0.33, cell=3, line=2),
        check("failed", 0, cell=2, line=1),
        check("undecided", 0),
    ],
    cells=[ShownCell(number=n, kind="code", source=s) for n, s in enumerate(SOURCES, 1)],
)
UNGRADABLE = GRADED.model_copy(
    update={
        "status": Status.UNGRADABLE,
        "score": None,
        "checks": (),
        "errors": (Problem(kind="file", message=HOSTILE),),
    }
)


def test_junit_counts_what_it_holds():
    for result, counts in ((GRADED, "4201"), (UNGRADABLE, "1010")):
        suite = ElementTree.fromstring(junit.render(result)).find("testsuite")
        assert (
            "".join(suite.get(key) for key in ("tests", "failures", "errors", "skipped")) == counts
        )


def test_annotations_point_at_the_lines_of_the_saved_notebook(tmp_path):
    file = tmp_path / "hw" / GRADED.file
    file.parent.mkdir()
    cells = [nbformat.v4.new_code_cell(source) for source in SOURCES]
    nbformat.write(nbformat.v4.new_notebook(cells=cells), file)
    lines = list(enumerate(file.read_text().splitlines(), 1))
    wanted = [[n for n, text in lines if code in text][-1] for code in ("x = 1", "z = 3")]
    commands = list(github.annotations(GRADED, tmp_path, tmp_path))
    pattern = r"::error title=A%2C b%3A c,file=hw/my work%2C1\.ipynb,line=(\d+)::Cell[ -~\uffff]*"
    assert [int(re.fullmatch(pattern, command)[1]) for command in commands] == wanted
    assert "50%25" in commands[0]


def test_the_summary_keeps_a_students_text_as_text():
    page = MarkdownIt().render(github.summary(GRADED))
    assert set(re.findall(r"<(\w+)", page)) == {
        "h2",
        "h3",
        "p",
        "b",
        "code",
        "table",
        "tr",
        "td",
        "br",
    }
    assert "[a](b)" in page


def test_nothing_is_written_outside_github_actions(tmp_path, monkeypatch, capsys):
    monkeypatch.delenv("GITHUB_ACTIONS", raising=False)
    monkeypatch.setenv("GITHUB_OUTPUT", str(tmp_path / "output"))
    github.publish(GRADED, tmp_path, False)
    assert (capsys.readouterr().out, list(tmp_path.iterdir())) == ("", [])


def test_gradescope_is_told_that_an_ungradable_file_has_no_mark():
    results = gradescope.render(UNGRADABLE, Bundle(assignment="e"), {})
    assert "not a mark" in results["output"]
    assert (results["tests"], results["output_format"]) == ([], "text")


@pytest.mark.parametrize("status", [Status.UNGRADABLE, Status.GRADER_ERROR])
def test_on_gradescope_work_that_was_not_graded_leaves_the_last_score_standing(status):
    bundle, failed = Bundle(assignment="e"), UNGRADABLE.model_copy(update={"status": status})
    last = gradescope.render(GRADED, bundle, {})
    earlier = {3: gradescope.render(failed, bundle, {}), 2: last, 1: last | {"score": 4}, 4: None}
    previous = [
        {"submission_time": f"2026-10-0{day}T14:24:48.087023-07:00", "results": results}
        for day, results in earlier.items()
    ]
    results = gradescope.render(failed, bundle, {"previous_submissions": previous})
    assert (results["score"], results["tests"]) == (1.33, last["tests"])
    assert results["extra_data"] == {"status": status.value}
    assert "your last graded submission" in results["output"]


def test_classroom50_records_no_score_for_an_ungradable_file(
    runner_variables, tmp_path, monkeypatch
):
    def graded(_bundle, _path, out):
        (out / "report.html").touch()
        return UNGRADABLE

    monkeypatch.setattr(os, "environ", runner_variables)
    monkeypatch.setattr(unattended, "installed_bundle", lambda: None)
    monkeypatch.setattr(unattended, "graded", graded)
    with pytest.raises(UngradableError, match=r"^Title: [^\r\n]*not a zero[^\r\n]*$"):
        classroom50.run(tmp_path)
    assert not (tmp_path / "result.json").exists()


def test_classroom50_gets_whole_numbers_that_lose_nothing(runner_variables):
    who = classroom50.identity(runner_variables)
    written = classroom50.render(GRADED, who)
    assert (written["score"], written["max-score"]) == (133, 400)
    assert written.keys() == {
        *("schema", "classroom", "assignment", "assignment_type", "owner", "submission"),
        *("commit", "release", "review", "datetime", "score", "max-score", "tests"),
    }
    assert {type(test[key]) for test in written["tests"] for key in ("score", "max-score")} == {int}
    with pytest.raises(UsageError, match="OWNER"):
        classroom50.identity(runner_variables | {"OWNER": ""})


def test_classroom50_output_agrees_with_its_schema(runner_variables):
    if not (schema := os.environ.get("CLASSROOM50_SCHEMA")):
        pytest.skip("Set CLASSROOM50_SCHEMA to that project's schemas/result-v1.schema.json.")
    written = classroom50.render(GRADED, classroom50.identity(runner_variables))
    jsonschema.validate(written, json.loads(Path(schema).read_text()))
