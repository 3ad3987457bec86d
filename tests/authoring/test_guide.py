"""Follows docs/authoring.md to the letter, with a wheel, away from the checkout."""

import os
import re
import shlex
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

from lessongrader import checks
from lessongrader.authoring.scaffold import scaffold
from lessongrader.judge.findings import KINDS
from lessongrader.pipeline import folder

ROOT = Path(__file__).parents[2]
GUIDE = (ROOT / "docs" / "authoring.md").read_text()
REFERENCE = (ROOT / "docs" / "checks.md").read_text()
DOCS = "".join(path.read_text() for path in (ROOT / "docs").glob("*.md"))


def steps():
    """Each block of code, with the file that it is to be saved as, or None for commands."""
    for block in (token for token in MarkdownIt().parse(GUIDE) if token.type == "fence"):
        if block.info == "sh":
            yield None, block.content
        elif "title=" in block.info:
            yield shlex.split(block.info)[1].removeprefix("title="), block.content


def test_the_settings_and_checks_take_under_60_lines():
    names = ("course.toml", "exercise.toml", "checks.py", "edits.toml")
    texts = [text for name, text in steps() if name and name.endswith(names)]
    assert len(texts) == len(names)
    assert sum(len(text.splitlines()) for text in texts) < 60


def test_the_guide_replaces_every_sample_that_new_writes(tmp_path):
    written = scaffold(tmp_path / "shapes", "vision", "small-convnet")
    samples = {path for path in written if path.is_relative_to(tmp_path / "shapes/fixtures")}
    assert samples == {tmp_path / name for name, _ in steps() if name and "/fixtures/" in name}


def test_the_reference_names_the_whole_api():
    missing = [
        name
        for name in checks.__all__
        if f"`{name}" not in REFERENCE.replace("`@", "`").replace("`with ", "`")
    ]
    assert not missing
    assert not [name for name in KINDS if f"`{name}`" not in DOCS]


def test_the_bundled_checks_use_only_documented_attributes():
    used = {
        name
        for path in (ROOT / "exercises").glob("*/*/checks.py")
        for name in re.findall(r"\b(?:runs?|shown|standard|score|claim)\.(\w+)", path.read_text())
    }
    assert {name for name in used if not re.search(rf"[`.]{name}\b", REFERENCE)} == set()


def installed_from_a_wheel(where):
    """An environment that has lessongrader from a wheel, and borrows our other packages."""
    build = [sys.executable, "-m", "build", "--wheel", "--outdir", where, ROOT]
    subprocess.run(build, check=True, capture_output=True)
    home = where / "venv"
    venv.create(home, with_pip=True, symlinks=True)
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    environment["PATH"] = f"{home / 'bin'}{os.pathsep}{os.environ['PATH']}"
    environment["LESSONGRADER_CACHE"] = str(where / "cache")
    install = [home / "bin" / "pip", "install", "--no-deps", *where.glob("*.whl")]
    subprocess.run(install, check=True, capture_output=True, env=environment)
    packages = next(home.glob("lib/*/site-packages"))
    (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    (home / "bin" / "pytest").write_text('#!/bin/sh\nexec python -m pytest "$@"\n')
    (home / "bin" / "pytest").chmod(0o755)
    return environment


@pytest.mark.slow
def test_the_guide_works_from_a_wheel(tmp_path):
    environment, work = installed_from_a_wheel(tmp_path), tmp_path / "work"
    work.mkdir()

    def shell(commands):
        call = ["bash", "-exc", commands]
        done = subprocess.run(call, cwd=work, env=environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    assert str(tmp_path) in shell("python -c 'import lessongrader.bundled as b; print(b.ROOT)'")
    printed = ""
    for name, text in steps():
        if name:
            (work / name).write_text(text)
        else:
            printed += shell(text)

    assert re.findall(r"small-convnet: (\d) submissions, ok", printed) == ["6", "5"]
    assert "1,800 rows of shapes" in printed
    assert (printed.count("3 passed"), printed.count("1 passed, 2 deselected")) == (2, 1)
    result = folder.read_result(folder.of_student(work / "reports", "reference"))
    assert (result.score, result.max_score, result.mistakes) == (4, 4, ())
    assert not any(check.unverified for check in result.checks)
    assert result.exercises[0].charts[0].misread
