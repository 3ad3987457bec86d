"""The students' route, without any name of the standard library that Windows lacks."""

import ast
import json
import os
import re
import shutil
import subprocess
import sys
from importlib import import_module
from importlib.util import find_spec
from keyword import iskeyword
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

import lessongrader
from lessongrader.pipeline import folder

LINUX_PACKAGES = ["py_landlock", "pyseccomp"]


def imported_standard_modules():
    found = set()
    for file in Path(lessongrader.__file__).parent.rglob("*.py"):
        for node in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(node, ast.Import):
                found |= {each.name for each in node.names}
            elif isinstance(node, ast.ImportFrom):
                found.add(node.module)
    return sorted(name for name in found & sys.stdlib_module_names if find_spec(name))


@pytest.fixture(scope="module")
def unix_only(tmp_path_factory):
    """What mypy knows on Linux and not on Windows, of each module that the package imports."""
    top, modules = tmp_path_factory.mktemp("names"), imported_standard_modules()
    names = [(module, name) for module in modules for name in dir(import_module(module))]
    names = [(module, name) for module, name in names if name[0] != "_" and not iskeyword(name)]
    uses = [f"{module}.{name}" for module, name in names]
    (top / "uses.py").write_text("\n".join([f"import {', '.join(modules)}", *uses]))

    def unknown(platform):
        mypy = [sys.executable, "-m", "mypy", "--no-incremental", "--platform", platform, "uses.py"]
        printed = subprocess.run(mypy, cwd=top, capture_output=True, text=True).stdout
        lines = re.findall(r"^uses.py:(\d+): .*\[attr-defined\]$", printed, re.MULTILINE)
        return {names[int(line) - 2] for line in lines}

    on_windows, by_module = unknown("win32"), {}
    for module, name in on_windows - unknown("linux"):
        by_module.setdefault(module, []).append(name)
    whole = [m for m in by_module if all(each in on_windows for each in names if each[0] == m)]
    return {"names": by_module, "modules": whole + LINUX_PACKAGES}


@pytest.fixture(scope="module")
def windows(unix_only, tmp_path_factory):
    """The environment of a process that, like all that it starts, goes without those names."""
    top = tmp_path_factory.mktemp("windows")
    (top / "unix_only.json").write_text(json.dumps(unix_only))
    shutil.copy(Path(__file__).with_name("windows_names.py"), top / "sitecustomize.py")
    path = os.pathsep.join(filter(None, [str(top), os.environ.get("PYTHONPATH")]))
    return {"PYTHONPATH": path}


def test_the_names_are_found_and_taken_away(unix_only, windows):
    assert {"O_NOFOLLOW", "O_NONBLOCK", "fork", "killpg"} <= set(unix_only["names"]["os"])
    assert "resource" in unix_only["modules"]
    code = "import lessongrader.sandbox.process"
    done = subprocess.run([sys.executable, "-c", code], env=os.environ | windows, stderr=-1)
    assert b"'resource' on Windows" in done.stderr


def test_a_student_starts_checks_and_gets_feedback_in_the_notebook(
    windows, cli, reference, tmp_path
):
    def run(*words):
        done = cli(*words, cwd=tmp_path, env=os.environ | windows)
        assert done.returncode == 0, done.stderr
        return done.stdout

    assert "neuron" in run("list")
    run("start", "neuron")
    notebook = nbformat.read(tmp_path / "neuron.ipynb", 4)
    (empty,) = (cell for cell in notebook.cells if cell.source == "# Your code")
    empty.source = reference("neuron")
    nbformat.write(notebook, tmp_path / "neuron.ipynb")
    run("check", ".", "--no-cache")
    result = folder.read_result(tmp_path / "feedback")
    assert (result.score, result.errors) == (6, ())
    assert "Names the third" not in (tmp_path / "feedback/result.json").read_text()  # the rubric

    client = NotebookClient(notebook, resources={"metadata": {"path": tmp_path}})
    client.execute(env=os.environ | windows)
    assert "6 / 6" in notebook.cells[-1].outputs[0].data["text/plain"]


@pytest.mark.slow
def test_a_network_is_trained_and_verified(windows, cli, reference, tmp_path):
    (tmp_path / "duel.py").write_text(reference("duel"))
    done = cli("check", "duel.py", "--no-cache", cwd=tmp_path, env=os.environ | windows)
    assert done.returncode == 0, done.stderr
    result = folder.read_result(tmp_path / "feedback")
    assert result.score == result.max_score
    assert not any(check.unverified for check in result.checks)
