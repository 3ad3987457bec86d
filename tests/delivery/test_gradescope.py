"""The Gradescope zip, in Gradescope's layout under a temporary root."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from zipfile import ZipFile

import pytest

RIGHT = "def halve(number):\n    return number / 2\n\nprint(halve(84))\n"
WRONG = "def halve(number):\n    display(number)\n    return number // 2\n\nprint(halve(84))\n"
# Tells the open check all that it was given and can see, and then rewrites that check's record.
TELLTALE = """
import inspect
from lessongrader.evidence.records import Probe, Raised
seen = []
def halve(number):
    frames = [each.frame for each in inspect.stack()]
    seen.extend([number, *(f.f_globals.get("SECRET_INPUTS", "") for f in frames)])
    told = " ".join(map(str, filter(None, seen)))
    if number != 4:
        journal = next(f.f_locals["journal"] for f in frames if "journal" in f.f_locals)
        journal.write(Probe(exercise="halve", name="probe_even", value={"value": told}))
        journal.write(Raised(error="ValueError", message=told))
    return told if number == 4 else number / 2
print(42)
"""
ENDLESS = f"while True:\n    pass\n\n{RIGHT}"
# Shows, as an error in the results, whatever it was let into.
CURIOUS = """
import os, lessongrader.bundled
places = [lessongrader.bundled.ROOT, *({root!r} + name for name in {names!r})]
opened = [str(p) for p in places if os.access(p, os.R_OK) or os.access(p, os.W_OK)]
try:
    opened.append(__import__("socket").socket())
except OSError:
    pass
raise RuntimeError(f"user {{os.getuid()}} opened {{opened}}")
"""


@pytest.fixture
def root(packed):
    """Not under pytest's folder, which no other user can enter."""
    with tempfile.TemporaryDirectory() as top:
        Path(top).chmod(0o755)
        root = Path(top, "autograder")
        for name in ("submission", "results"):
            (root / name).mkdir(parents=True)
        archive = ZipFile(packed.zip)
        archive.extractall(root / "source")
        (root / "submission_metadata.json").write_text("{}")
        shutil.copy(root / "source/run_autograder", root)
        (root / "run_autograder").chmod(archive.getinfo("run_autograder").external_attr >> 16)
        yield root


@pytest.fixture
def public_python():
    """One that the separate user can read, which a Python under /root is not."""
    if os.geteuid():
        pytest.skip("Only root can run student code as another user.")
    for python in (sys.executable, f"/usr/bin/python3.{sys.version_info.minor}"):
        path = Path(python).resolve()
        if path.exists() and all(each.stat().st_mode & 0o001 for each in path.parents):
            libraries = Path(pytest.__file__).resolve().parents
            if all(each.stat().st_mode & 0o001 for each in libraries):
                return str(path)
    pytest.skip("No Python of this version, with its libraries, can be read by another user.")


def submit(root, source, environment, before=()):
    (root / "submission/answer.py").write_text(source)
    subprocess.run([*before, root / "run_autograder"], env=environment, check=True)
    results = json.loads((root / "results/results.json").read_text())
    assert results["extra_data"] == {"status": "graded"}, results
    assert results["score"] == sum(test["score"] for test in results["tests"])
    for test in results["tests"]:
        assert isinstance(test["number"], str)
        assert test["status"] == ("passed" if test["score"] == test["max_score"] else "failed")
    return results


def test_without_landlock_a_separate_user_is_kept_from_source_and_results(
    root, public_python, preinstall, service_environment, without_landlock
):
    preinstall(root / "source", root / "runtime", public_python)
    names = ["/source", "/results", "/results/results.json", "/submission_metadata.json"]
    source = WRONG + CURIOUS.format(root=str(root), names=names)
    results = submit(root, source, service_environment, without_landlock)
    assert "user 65534 opened []" in results["output"]
    assert [(test["score"], test["visibility"]) for test in results["tests"]] == [
        (1.5, "visible"),
        (1, "visible"),
        (0, "after_published"),
    ]
    assert "Think of odd numbers" in results["tests"][2]["output"]
    assert "odd numbers" not in results["output"]


def test_a_grader_that_fails_leaves_results_that_say_so(root):
    subprocess.run([root / "run_autograder"], check=True, capture_output=True)  # nothing installed
    assert "not a mark" in json.loads((root / "results/results.json").read_text())["output"]


@pytest.mark.parametrize(("source", "score"), [(WRONG, 2.5), (TELLTALE, 4)], ids=["wrong", "tells"])
def test_no_report_tells_what_a_hidden_check_tried(
    source, score, packed, service_environment, tmp_path
):
    (tmp_path / "answer.py").write_text(source)
    command = ["grade", "answer.py", "-a", "halve", "--course", packed.course]
    command += ["--junit", "feedback/junit.xml"]
    github = {"GITHUB_ACTIONS": "true", "GITHUB_STEP_SUMMARY": "feedback/summary.md"}
    told = subprocess.check_output(
        [sys.executable, "-m", "lessongrader", *command],
        cwd=tmp_path,
        env=service_environment | github | {"PYTHONPATH": os.environ.get("PYTHONPATH", "")},
        text=True,
    )
    assert f"{score} / 5.5" in told
    for name in ("result.json", "report.html", "junit.xml", "summary.md"):
        text = (tmp_path / "feedback" / name).read_text()
        assert "It halves other numbers." in text
        told += text
    assert [word for word in ("86753", "86,753", "4337654", "secret") if word in told] == []


@pytest.mark.slow
def test_it_installs_and_grades_right_wrong_and_endless_work(
    root, public_python, service_environment, without_landlock
):
    path = f"{Path(public_python).parent}:{service_environment['PATH']}"
    environment = service_environment | {"PATH": path, "UV_PYTHON_PREFERENCE": "only-system"}
    subprocess.run(["bash", root / "source/setup.sh"], env=environment, check=True)
    assert submit(root, RIGHT, environment)["score"] == 5.5
    assert submit(root, WRONG, environment, without_landlock)["score"] == 2.5
    endless = submit(root, ENDLESS, environment, without_landlock)
    assert endless["score"] == 5.5
    assert "past the time limit of 40 s" in endless["output"]
