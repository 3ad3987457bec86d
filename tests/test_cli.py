"""The public contract of the command line."""

import json
import os
import subprocess
import sys

import pytest
import typer
from typer.testing import CliRunner

from lessongrader import Options, UsageError, bundled
from lessongrader.cli import head_start, options, progress
from lessongrader.cli.commands import app


def test_list_names_lessons_and_exercises(cli):
    names = [line.split()[0] for line in cli("list").stdout.splitlines()]
    assert {"deep-learning", "duel", "first-network", "confidence-report"} <= set(names)


def test_help_imports_nothing_heavy():
    heavy = "{'numpy', 'pydantic', 'pytest'}"
    code = f"import sys, lessongrader.cli.commands; print({heavy} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


@pytest.mark.parametrize(
    ("arguments", "code", "said"),
    [
        (["absent.py", "--assignment", "duel"], 2, "no file or folder absent.py"),
        (["work.py", "--assignment", "fashon"], 2, "Did you mean fashion-mnist?"),
        (["work.py", "--assignment", "duel", "--min-score", "most"], 2, "percentage"),
        (["work.py", "--assignment", "duel", "--time-limit", "0"], 2, "above 0"),
        (["work.py", "--assignment", "duel", "--out", "work.py"], 2, "Cannot write"),
        (["broken.ipynb", "--assignment", "duel"], 3, "JSON"),
    ],
)
def test_a_bad_call_gets_one_line(cli, tmp_path, arguments, code, said):
    (tmp_path / "work.py").write_text("print(1)")
    (tmp_path / "broken.ipynb").write_text('{"cells": [')
    done = cli("grade", *arguments, cwd=tmp_path)
    (line,) = (done.stdout + done.stderr).splitlines()
    assert said in line
    assert done.returncode == code


def test_grade_writes_the_contract_and_holds_to_a_minimum(cli, tmp_path):
    (tmp_path / "work.py").write_text("print(1)\nundefined\n")
    done = cli(
        "grade", "work.py", "--assignment", "duel", "--out", "o", "--min-score", "50%", cwd=tmp_path
    )
    result = json.loads((tmp_path / "o/result.json").read_text())
    assert done.returncode == 1
    assert "report.html" in done.stdout
    wanted = {"schema": 1, "status": "graded", "score": 0, "max_score": 10, "pending_points": 3}
    assert wanted.items() <= result.items()
    assert {"id", "exercise", "outcome", "points", "max_points", "message"} <= set(
        result["checks"][0]
    )
    assert (result["errors"][0]["cell"], result["errors"][0]["line"]) == (1, 2)


def test_the_last_results_are_not_taken_for_a_hand_in(cli, tmp_path):
    (tmp_path / "graded/students/ann").mkdir(parents=True)
    (tmp_path / "graded/students/ann/report.html").touch()
    (tmp_path / "ann.pdf").touch()
    assert cli("batch", ".", "--assignment", "duel", cwd=tmp_path).returncode == 0
    rows = (tmp_path / "graded/grades.csv").read_text().splitlines()[1:]
    assert [row.split(",")[0] for row in rows] == ["ann"]


def test_demo_grades_the_sample_class(cli, tmp_path):
    done = cli("demo", cwd=tmp_path)
    out = tmp_path / "lessongrader-demo"
    assert (done.returncode, str(out / "index.html") in done.stdout) == (0, True)
    results = {p.parent.name: json.loads(p.read_text()) for p in out.glob("students/*/result.json")}
    assert {
        name: (r["score"], [m["id"] for m in r["mistakes"]]) for name, r in results.items()
    } == {
        "right-notebook": (10, []),
        "right-script": (10, []),
        "unscaled-pixels": (8, ["unscaled-input"]),
        "keras-2-habits": (7, ["test-as-validation"]),
        "only-prints": (0, []),
        "cut-off": (None, []),
    }


def test_a_second_assignment_is_refused_and_not_taken_in_silence(cli, tmp_path):
    done = cli("grade", tmp_path, "-a", "duel", "--assignment=perceptron")
    assert (done.returncode, "--assignment once" in done.stderr) == (2, True)


def test_a_file_that_only_seems_graded_is_still_run(cli, reference, tmp_path):
    work, result = tmp_path / "work.py", tmp_path / "out" / "result.json"
    call = ["grade", str(work), "-a", "neuron", "-o", str(result.parent)]
    work.write_text("print('not begun')")
    assert not head_start._is_regrade(call)
    cli(*call)
    assert json.loads(result.read_text())["score"] == 0
    work.write_text(f"{reference('neuron')}\n# %%\nfolder = {tmp_path.as_posix()!r}\n")
    os.utime(work, (0, 0))  # as after unpacking an archive
    assert head_start._is_regrade(call)
    cli(*call)
    found = json.loads(result.read_text())
    assert (found["score"], found["from_cache"]) == (found["max_score"], False)


def test_a_log_gets_progress_by_the_clock_and_not_for_each_student(capsys, monkeypatch):
    done = 0
    monkeypatch.setattr(progress, "monotonic", lambda: 4 * done)
    with progress.progress_bar("Grading") as update:
        for done in range(12):
            update(done, 11)
    assert capsys.readouterr().err == "Grading: 0 of 11\nGrading: 8 of 11\n"


@pytest.mark.parametrize(
    "line",
    [
        "pack neuron --out file/x",
        "ci github --bundle a/b@c --out file",
        "new a --kind function --course file/x",
        "copy neuron --course file",
        "reference neuron --out file",
        "grade file -a neuron --junit file/junit.xml",
    ],
)
def test_a_place_that_cannot_be_written_is_refused_before_the_work(tmp_path, monkeypatch, line):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "file").touch()
    with pytest.raises(UsageError, match="Cannot write to file"):
        CliRunner().invoke(app, line, catch_exceptions=False)
    assert [path.name for path in tmp_path.iterdir()] == ["file"]


def test_shared_options_reach_a_command_as_one(tmp_path):
    got, one = [], typer.Typer()

    @one.command()
    @options.runs_code("no_cache", "device", device="auto")
    def command(chosen, name: str):
        got.append((name, chosen))

    CliRunner().invoke(one, ["a", "--no-cache", "--time-limit", "5", "--course", str(tmp_path)])
    assert got == [("a", Options(cache=False, time_limit=5, course=tmp_path, device="auto"))]
    assert CliRunner().invoke(one, "a --jobs 1").exit_code == 2


def test_ctrl_c_while_the_commands_load_prints_no_traceback():
    code = (
        "import signal, sys\n"
        "signal.signal(signal.SIGINT, signal.default_int_handler)\n"
        "def press(event, args):\n"
        "    if event == 'import' and args[0] == 'typer':\n"
        "        signal.raise_signal(signal.SIGINT)\n"
        "sys.addaudithook(press)\n"
        "import lessongrader.__main__\n"
    )
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, check=False)
    assert (done.returncode, done.stderr) == (130, b"")


def test_demo_says_that_a_bundle_has_no_sample_class(tmp_path, monkeypatch):
    monkeypatch.setattr(bundled, "SAMPLE_CLASS", tmp_path / "absent")
    with pytest.raises(UsageError, match="no sample class"):
        CliRunner().invoke(app, "demo", catch_exceptions=False)


def test_calibrate_says_when_there_is_no_band(cli):
    done = cli("calibrate", "neuron")
    assert ("nothing to calibrate" in done.stdout, done.stderr) == (True, "")


def test_a_minimum_without_its_percent_sign_is_pointed_out(cli, tmp_path):
    (tmp_path / "work.py").write_text("print(1)")
    done = cli("grade", "work.py", "-a", "neuron", "--min-score", "80", cwd=tmp_path)
    assert (done.returncode, "No score reaches that" in done.stdout) == (1, True)
