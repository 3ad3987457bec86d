"""Installed outside the checkout, the package is whole, and keeps its course from submissions."""

import json
import os
import subprocess
import sys
import sysconfig
import venv
import zipfile

import pytest

from lessongrader import bundled

pytestmark = pytest.mark.slow

PEEK = """
import pathlib, lessongrader
for path in pathlib.Path(lessongrader.__file__).parent.glob("_bundled/**/duel*"):
    try:
        print("READ", len(path.read_bytes()))
    except OSError as error:
        print(type(error).__name__)
"""


def pip(python, *arguments):
    subprocess.run([sys.executable, "-m", "pip", "--python", python, *arguments], check=True)


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    pip(sys.executable, "wheel", "--quiet", "--no-deps", "--wheel-dir", folder, bundled.ROOT)
    return next(folder.glob("*.whl"))


def test_the_wheel_adds_one_top_level_name(wheel):
    tops = {name.split("/")[0] for name in zipfile.ZipFile(wheel).namelist()}
    assert {top for top in tops if not top.endswith(".dist-info")} == {"lessongrader"}


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_copy_grades(wheel, source, reference, tmp_path):
    # The libraries are borrowed from this environment, not installed a second time.
    venv.create(tmp_path / "env", symlinks=True)
    (site,) = tmp_path.glob("env/lib/python*/site-packages")
    what = wheel if source == "wheel" else f"git+{bundled.ROOT.as_uri()}"
    pip(tmp_path / "env/bin/python", "install", "--quiet", "--no-deps", what)
    (site / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    (tmp_path / "work.py").write_text(reference("duel") + PEEK)
    env = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    command = [tmp_path / "env/bin/lessongrader", "grade", "work.py", "-a", "duel", "-o", "out"]
    subprocess.run(command, cwd=tmp_path, env=env, check=True)
    result = json.loads((tmp_path / "out/result.json").read_text())
    printed = "".join(output["text"] for output in result["cells"][0]["outputs"])
    assert result["score"] == result["max_score"]
    assert "PermissionError" in printed
    assert "READ" not in printed
