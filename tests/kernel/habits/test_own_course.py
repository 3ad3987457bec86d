"""What a course adds: its own data under a name that Keras knows, and further packages."""

import shutil
import subprocess
import sys

import numpy as np
import pytest

from lessongrader.course.catalog import Course
from lessongrader.doctor import packages
from lessongrader.errors import LessongraderError, UsageError

CIFAR = """
[lessons]
basics = ["neuron"]

[datasets.photos]
title = "Photos"
file = "photos.npz"
keras = "cifar10"
classes = ["cat", "dog"]
"""


@pytest.fixture
def course(tmp_path):
    shutil.copytree(Course().root / "exercises/basics", tmp_path / "exercises/basics")
    x, y = np.random.default_rng(0).integers(0, 256, (9, 8, 8, 3), np.uint8), np.arange(9) % 2
    np.savez(tmp_path / "photos.npz", x_train=x[:6], y_train=y[:6], x_test=x[6:], y_test=y[6:])

    def write(settings=""):
        (tmp_path / "exercises/course.toml").write_text(settings + CIFAR)
        return tmp_path

    return write


def test_cifar_labels_are_a_column_as_in_keras(course, grade_class):
    code = "import keras\nprint([y.shape for _, y in keras.datasets.cifar10.load_data()])"
    result = grade_class({"a.py": code}, "neuron", course=course())["a"]
    assert result.cells[0].outputs[0].text.strip() == "[(6, 1), (3, 1)]"


def test_doctor_gives_the_command_for_packages_that_are_missing(course, cli):
    done = cli("doctor", "--course", course('packages = ["numpy<1", "tqdm", "no-such-package"]'))
    assert done.returncode
    assert "pip install 'numpy<1' no-such-package" in " ".join(done.stderr.split())


def test_installed_packages_are_listed_with_their_versions():
    assert packages.require(["NumPy>=2"]) == [f"NumPy {np.__version__}"]
    with pytest.raises(LessongraderError, match="not as pip takes it"):
        packages.require(["numpy=2"])


@pytest.mark.parametrize("entry", ["--index-url=x", "a; rm x", "a @ file:///x", "a\\nb"])
def test_a_package_is_a_name_and_no_option_or_command(course, entry):
    with pytest.raises(UsageError, match="packages"):
        Course(course(f'packages = ["{entry}"]'))


def test_a_course_may_do_without_the_libraries_that_are_patched():
    code = "import sys, lessongrader.kernel.habits; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"h5py", "keras", "pandas", "sklearn", "tensorflow"} & set(loaded)
