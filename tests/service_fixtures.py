"""A small course with a hidden check, its bundles, and hosts on which to run them."""

import os
import subprocess
import sys
import sysconfig
from pathlib import Path
from types import SimpleNamespace
from zipfile import ZipFile

import pytest

_CHECKS = '''
from lessongrader.checks import advise, check, expect, figure, require

SECRET_LABEL = "a large number"


def secret_half(number):
    return number / 2


# Careless students use // here.
@check(points=3, hidden=True, hint="Think of odd numbers.")
def test_unseen(probe_unseen: dict) -> None:
    """It halves other numbers."""
    figure("secret figure", 86753.09)
    advise("secret-slip", "secret advice")
    found = probe_unseen.get("value")
    require(found == secret_half(8675309), f"halve(8675309), {SECRET_LABEL}, gave {found}.")


@check(points=1.5)
def test_even(probe_even: dict) -> None:
    """It halves four."""
    require(probe_even.get("value") == 2, f"halve(4) gave {probe_even}.")


@check(points=1)
def test_shown(shown) -> None:
    """Half of 84 is shown."""
    require(shown.has_count(42), "42 is not printed.")
'''
_PROBES = """
SECRET_INPUTS = []
SECRET_INPUTS.append(8675309)


def attempt(lab, number):
    return lab.call(lab.function("halve"), number)


def probe_unseen(lab):
    return attempt(lab, SECRET_INPUTS[0])


def probe_even(lab):
    return attempt(lab, 4)
"""
_COURSE = {
    "exercises/course.toml": 'packages = ["tomlkit>=0.13"]\n[lessons]\nwarm-up = ["halve"]\n',
    "exercises/warm_up/lesson.md": "# Warming up\n",
    "exercises/warm_up/halve/task.md": "# Halving\n\n**Question (1 point).** Why?\n",
    "exercises/warm_up/halve/exercise.toml": 'rubric = ["Says why."]\n'
    '[mistakes.secret-slip]\ntitle = "A slip"\nfix = "Mend it."\n',
    "exercises/warm_up/halve/checks.py": _CHECKS,
    "exercises/warm_up/halve/probes.py": _PROBES,
    "reference/warm_up/halve.py": "halve = lambda secret_solution: secret_solution / 2\nprint(42)",
}
_WITHOUT_LANDLOCK = """
import errno, os, sys, pyseccomp
rules = pyseccomp.SyscallFilter(pyseccomp.ALLOW)
rules.add_rule(pyseccomp.ERRNO(errno.ENOSYS), "landlock_create_ruleset")
rules.load()
os.execvp(sys.argv[1], sys.argv[1:])
"""


@pytest.fixture(scope="session")
def without_landlock():
    """Put before a command, it makes the kernel deny that it has Landlock."""
    return [sys.executable, "-c", _WITHOUT_LANDLOCK]


@pytest.fixture(scope="session")
def packed(tmp_path_factory):
    top = tmp_path_factory.mktemp("packed")
    for name, text in _COURSE.items():
        (top / name).parent.mkdir(parents=True, exist_ok=True)
        (top / name).write_text(text)
    arguments = ["pack", "halve", "--course", ".", "--gradescope-minutes", "2"]
    subprocess.run([sys.executable, "-m", "lessongrader", *arguments], cwd=top, check=True)
    bundles = top / "bundles"
    return SimpleNamespace(course=top, student=bundles / "student", zip=bundles / "gradescope.zip")


@pytest.fixture(scope="session")
def service_environment(tmp_path_factory):
    """With nothing that leads to this checkout, so that only a bundle's own code can run."""
    kept = {k: v for k, v in os.environ.items() if not k.startswith(("PYTHONPATH", "GITHUB_"))}
    return kept | {"LESSONGRADER_CACHE": str(tmp_path_factory.mktemp("service-cache"))}


@pytest.fixture(scope="session")
def preinstall():
    """Leaves what `install.sh` would find in a cache: the wheel, on this Python's libraries."""

    def install(bundle: Path, runtime: Path, python: str = sys.executable) -> None:
        venv, (wheel,) = runtime / "venv", bundle.glob("*.whl")
        subprocess.run([python, "-m", "venv", "--without-pip", venv], check=True)
        (packages,) = venv.glob("lib/*/site-packages")
        ZipFile(wheel).extractall(packages)
        (packages / "libraries.pth").write_text(sysconfig.get_path("purelib"))
        command = venv / "bin" / "lessongrader"
        command.write_text(f"#!{venv}/bin/python\nfrom lessongrader.cli import main\nmain()\n")
        command.chmod(0o755)
        (venv / f"{wheel.name}.installed").touch()

    return install
