import io
import os
import re
import subprocess
import sys
import tarfile
from pathlib import PurePosixPath
from textwrap import dedent
from zipfile import ZipFile

import pytest

from lessongrader.checks import check
from lessongrader.course import pruning
from lessongrader.course.bundle import Bundle
from lessongrader.course.catalog import Course
from lessongrader.delivery import packing, workflows
from lessongrader.errors import UsageError

SECRETS = (
    *(b"8675309", b"secret_solution", b"secret_half", b"SECRET_INPUTS", b"SECRET_LABEL"),
    *(b"test_unseen", b"probe_unseen", b"Careless students", b"It halves other numbers"),
    *(b"Says why", b"secret-slip"),
)


def contents(name, data):
    """Every file, with the archives inside it opened."""
    if not name.endswith((".whl", ".zip")):
        return {name: data}
    archive = ZipFile(io.BytesIO(data))
    inner = (contents(f"{name}/{each}", archive.read(each)) for each in archive.namelist())
    return {path: content for files in inner for path, content in files.items()}


def searchable(folder):
    return {k: v for f in folder.iterdir() for k, v in contents(f.name, f.read_bytes()).items()}


def test_only_the_gradescope_zip_holds_references_and_hidden_checks(packed):
    students = b"".join(searchable(packed.student).values())
    everything = b"".join(contents("gradescope.zip", packed.zip.read_bytes()).values())
    assert [secret for secret in SECRETS if secret in students] == []
    assert [secret for secret in SECRETS if secret not in everything] == []
    assert b"def test_even" in students
    assert b"def attempt" in students


def test_a_bundle_of_the_bundled_course_holds_its_assignment_alone(tmp_path):
    course = Course()
    student = packing.pack(course, Bundle(assignment="duel"), tmp_path).student
    files = searchable(student)
    assert not [name for name in files if re.search("_bundled/(reference|fixtures)|\\.pyc$", name)]
    checks = [name.split("/")[-2] for name in files if re.search("_bundled/.*checks.py", name)]
    assert checks == ["duel"]
    answer = course.exercises["duel"].reference.read_bytes().splitlines()[-2]
    assert answer not in b"".join(files.values())
    assert {"duel.ipynb", "churn.csv", "action.yml", "install.sh"} <= files.keys()
    assert [name.rpartition("/")[2] for name in files if "_bundled/data" in name] == ["churn.csv"]
    (settings,) = (text for name, text in files.items() if name.endswith("exercise.toml"))
    assert course.exercises["duel"].settings.claims
    assert b"claims" not in settings and b"rubric = []" in settings


def test_classroom_50_gets_an_image_exercise_in_a_folder_that_its_runner_accepts(tmp_path):
    student = packing.pack(Course(), Bundle(assignment="fashion-mnist"), tmp_path).student
    (wheel,) = student.glob("*.whl")
    entry = workflows.classroom50(str(student), tmp_path / "class/autograders/images")
    assert sum(path.stat().st_size for path in entry.parent.iterdir()) < 10 * 2**20

    # As its workflow publishes each folder, and with an installer that only shows what it finds.
    site = tmp_path / "site/class/key1/autograders"
    site.mkdir(parents=True)
    with tarfile.open(site / "images-wheel.tar.gz", "w:gz", compresslevel=0) as archive:
        archive.add(entry.parent.with_name("images-wheel"), "images-wheel")
    entry.with_name("install.sh").write_text(f'cmp "$(dirname "$0")"/*.whl "{wheel}" && exit 7')
    runner = {
        "PAGES_BASE_URL": (tmp_path / "site").as_uri(),
        "CLASSROOM": "class",
        "SECRET": "key1",
    }
    done = subprocess.run([sys.executable, entry], env=os.environ | runner, capture_output=True)
    assert b"exit status 7" in done.stderr


def test_packing_again_replaces_the_wheel_by_one_of_another_version(packed, tmp_path):
    course, names = Course(packed.course), []
    for least in ("1", "1", "2"):
        student = packing.pack(
            course, Bundle(assignment="halve", min_score=least), tmp_path
        ).student
        names += [wheel.name for wheel in student.glob("*.whl")]
    assert len(names) == 3
    assert names[0] == names[1] != names[2]


def test_a_minimum_that_needs_the_hidden_points_is_refused(packed, tmp_path):
    with pytest.raises(UsageError, match=r"open checks give 2\.5 points"):
        packing.pack(Course(packed.course), Bundle(assignment="halve", min_score="5"), tmp_path)
    assert not list(tmp_path.iterdir())


def test_an_open_check_cannot_wait_for_a_hidden_one():
    @check(points=1, hidden=True)
    def hidden(): ...

    with pytest.raises(TypeError, match="must be hidden too"):
        check(points=1, after=hidden)


def test_pruning_follows_fixtures_imports_and_files_but_not_like_names():
    files = {
        "lesson/conftest.py": """
            import pytest
            @pytest.fixture
            def cases(): return "in a fixture"
            @pytest.fixture
            def common(probe_both): return probe_both
        """,
        "lesson/shared.py": """
            def oracle(): return "in a module"
            def fair(): return 1
        """,
        "lesson/a/checks.py": """
            from ..shared import fair, oracle
            LIMIT = "in a constant"
            def test_hidden(cases, bands, probe_both):
                oracle(), LIMIT, open("table.json"), bands["in a band"], "in a mistake"
            def test_open(common, bands):
                LIMIT = fair(), bands["open band"]
                return LIMIT
        """,
        "lesson/a/probes.py": "def probe_both(lab): return 2",
        "lesson/a/table.json": '"in a file"',
        "lesson/b/checks.py": "LIMIT = 5\ndef test_hidden(): return LIMIT",
    }
    given = {PurePosixPath(name): dedent(text).encode() for name, text in files.items()}
    a, b = (PurePosixPath(f"lesson/{name}/checks.py") for name in "ab")
    left = pruning.needed(given, {(a, "open"), (b, "hidden")})
    text = b"".join(left.values()).decode()
    assert re.findall(r"in a \w+", text) == []
    for kept in (
        "def fair",
        "import fair",
        "def common",
        "def probe_both",
        "LIMIT = 5",
    ):
        assert kept in text
