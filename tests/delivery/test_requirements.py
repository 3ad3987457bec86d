"""A bundle works with only what it has pip install, and that is little."""

import subprocess
import sysconfig
import venv
from functools import partial
from importlib.metadata import PathDistribution, distribution
from pathlib import Path
from zipfile import Path as ZipPath
from zipfile import ZipFile

import pytest
from packaging.requirements import Requirement

from lessongrader.course.bundle import Bundle
from lessongrader.course.catalog import Course
from lessongrader.delivery import packing, requirements
from lessongrader.pipeline import folder

COLAB = Path(__file__).parents[1] / "colab/constraints.txt"
LIBRARIES = Path(sysconfig.get_path("purelib"))


def direct(texts):
    parsed = map(Requirement, texts or ())
    return {r.name: r for r in parsed if not r.marker or r.marker.evaluate({"extra": ""})}


def installed_with(wheel):
    """The distributions here that the wheel requires, and those that they require."""
    (info,) = (each for each in ZipPath(wheel).iterdir() if each.name.endswith(".dist-info"))
    found, pending = {}, list(direct(PathDistribution(info).requires))
    while pending:
        if (each := distribution(pending.pop())).name not in found:
            found[each.name] = each
            pending += direct(each.requires)
    return found


@pytest.fixture
def checked(tmp_path, service_environment, without_landlock):
    return partial(check, top=tmp_path, environment=service_environment, before=without_landlock)


def check(bundle, source, top, environment, before):
    """By `check`, in an environment that has the wheel and links to what it requires.

    Landlock would not follow the links.
    """
    (wheel,) = bundle.glob("*.whl")
    venv.create(top / "venv", symlinks=True)
    (site,) = top.glob("venv/lib/*/site-packages")
    ZipFile(wheel).extractall(site)
    files = (file for each in installed_with(wheel).values() for file in each.files)
    for name in {file.parts[0] for file in files} - {"..", "__pycache__"}:
        (site / name).symlink_to(LIBRARIES / name)
    (top / "answer.py").write_text(source)

    def run(*words):
        command = [*before, top / "venv/bin/python", "-m", "lessongrader", *words]
        return subprocess.run(command, cwd=top, env=environment, capture_output=True, text=True)

    done = run("check", "answer.py")
    assert done.returncode == 0, done.stderr
    return folder.read_result(top / "feedback"), run


def test_a_numpy_bundle_requires_under_400_mb_and_the_courses_own_packages(packed):
    found = installed_with(next(packed.student.glob("*.whl")))
    assert not {"tensorflow", "keras", "Flask", "waitress"} & found.keys()
    assert "tomlkit" in found  # which the course names
    paths = [file.locate() for each in found.values() for file in each.files]
    assert sum(path.stat().st_size for path in paths if path.exists()) < 370e6  # pip has 25 MB


def test_a_numpy_bundle_needs_nothing_else(packed, checked):
    source = "import matplotlib.pyplot as plt\nplt.plot([1])\nhalve = lambda n: n / 2\nprint(42)"
    result, run = checked(packed.student, source)
    assert (result.score, result.errors) == (2.5, ())
    assert "tensorflow" not in result.versions
    assert "which is not installed" in run("review", "feedback").stderr


@pytest.mark.slow
@pytest.mark.parametrize("name", ["duel", "confidence-report"])
def test_a_bundle_that_trains_needs_nothing_else(name, reference, checked, tmp_path):
    student = packing.pack(Course(), Bundle(assignment=name), tmp_path).student
    result, _ = checked(student, reference(name))
    assert (result.score, result.errors) == (result.max_score, ())


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("foundations", set()),
        ("concepts", set()),
        ("fashion-mnist", {"tensorflow", "scikit-learn"}),
        ("duel", {"tensorflow", "scikit-learn", "lightgbm"}),
    ],
)
def test_libraries_follow_the_assignment(name, expected):
    needed = direct(requirements.for_students(Course().assignment(name), [], []))
    assert needed.keys() & {"tensorflow", "scikit-learn", "lightgbm", "flask"} == expected


def test_no_bundle_would_replace_a_library_of_colabs():
    pins = (line.split("==") for line in COLAB.read_text().splitlines() if "==" in line)
    needed = direct(requirements.for_grading([]))
    fits = {name: release in needed[name].specifier for name, release in pins if name in needed}
    assert fits.keys() >= {"tensorflow", "keras", "numpy", "ipykernel"}
    assert all(fits.values()), fits
