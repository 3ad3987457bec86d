"""The protections, tried as `doctor` tries them."""

import sys
import tempfile
from pathlib import Path

import pytest
from py_landlock import Landlock

from lessongrader import UsageError, grade
from lessongrader.doctor.examination import examine
from lessongrader.sandbox import files, support


def test_doctor_finds_every_attempt_stopped(cli):
    done = cli("doctor")
    assert done.returncode == 0, done.stdout + done.stderr
    assert done.stdout.count(" stopped") == 22
    assert "tensorflow 2." in done.stdout
    assert "CPU" in done.stdout


def test_without_confinement_the_same_attempts_succeed():
    stopped = {name for name, held in examine(confine=False).stopped.items() if held}
    # These do not rest on confinement, or the host may forbid them by itself.
    regardless = {"inherit the grader's environment", "leave a process behind"}
    assert regardless <= stopped <= regardless | {"trace another process"}


def test_a_host_that_cannot_confine_is_refused(monkeypatch, tmp_path):
    monkeypatch.setattr(support, "obstacle", lambda: "the kernel offers no Landlock")
    with pytest.raises(UsageError, match=r"no Landlock.*--unconfined"):
        grade(tmp_path, "duel", tmp_path / "out")


def test_a_landlock_that_would_break_saving_is_refused(monkeypatch):
    monkeypatch.setattr(Landlock, "abi_version", 1)
    assert "Linux 5.19 or later" in support.obstacle.__wrapped__()


@pytest.mark.parametrize("place", [sys.prefix, tempfile.gettempdir()])
def test_a_mount_that_ignores_the_rules_is_refused_by_name(monkeypatch, place):
    add = Landlock.add_path_rule

    def add_elsewhere(rules, *paths, access):
        return add(rules, *(p for p in paths if not Path(p).is_relative_to(place)), access=access)

    monkeypatch.setattr(Landlock, "add_path_rule", add_elsewhere)
    assert f"no effect on {place}" in support.obstacle.__wrapped__()
    assert Path(__file__).read_bytes()  # the trial confined nothing else


def test_a_hidden_folder_inside_a_readable_one_is_left_out(tmp_path):
    for name in ("site/numpy/core.py", "site/grader/cli.py", "site/grader/course/checks.py"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    (tmp_path / "site/shortcut").symlink_to(tmp_path / "site/grader/course")
    allowed = files._around(tmp_path / "site", [tmp_path / "site/grader/course"])
    assert set(allowed) == {tmp_path / "site/numpy", tmp_path / "site/grader/cli.py"}
