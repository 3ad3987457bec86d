"""The notebooks that every grader is given."""

from dataclasses import dataclass
from pathlib import Path

import jupytext
import nbformat

from lessongrader.authoring.calibrate import with_constants
from lessongrader.course.catalog import Course

# Each exercise is answered by its reference, and by the reference with these constants.
VARIANTS: dict[str, dict[str, object]] = {
    "training-curves": {"BATCH_SIZE": 64, "DROPOUT": 0.2, "PATIENCE": 10},
    "depth-vs-width": {"BATCH_SIZE": 64, "TEST_SHARE": 0.25, "PATIENCE": 5},
    "duel": {"TEST_SHARE": 0.25, "DROPOUT": 0.2, "PATIENCE": 10},
    "fashion-mnist": {"EPOCHS": 5, "SHUFFLE_SPLIT": True},
    "model-sizes": {"EPOCHS": 3, "VALIDATION_SHARE": 0.15},
    "confidence-report": {"EPOCHS": 3, "DATASET": "fashion_mnist"},
}
_VARIANT_SEED = 7
# Answers to one exercise in other styles of training. The mixed class has each under five seeds.
STYLES = sorted(Path(__file__).with_name("styles").glob("*.py"))
STYLES_EXERCISE = "fashion-mnist"
_SEEDS_OF_A_STYLE = 5
_KERNEL = {"name": "python3", "display_name": "Python 3", "language": "python"}


@dataclass(frozen=True)
class Notebook:
    path: Path
    exercise: str = ""

    @property
    def name(self) -> str:
        return self.path.stem

    @property
    def is_reference(self) -> bool:
        return self.name == f"{self.exercise}-reference"


def write(path: Path, script: str, exercise: str = "") -> Notebook:
    notebook = jupytext.reads(script, "py:percent")
    notebook.metadata = {"kernelspec": _KERNEL}
    path.parent.mkdir(parents=True, exist_ok=True)
    nbformat.write(notebook, path)
    return Notebook(path, exercise)


def write_class(folder: Path) -> list[Notebook]:
    """In a folder for each lesson."""
    course, written = Course(), []
    for name, variant in VARIANTS.items():
        exercise = course.exercises[name]
        for kind, constants in (("reference", {}), ("variant", {"SEED": _VARIANT_SEED, **variant})):
            path = folder / exercise.lesson / f"{name}-{kind}.ipynb"
            written.append(write(path, with_constants(exercise, constants), name))
    return written


def write_mixed(folder: Path) -> list[Notebook]:
    """In the folder of their lesson. Not every style is what the exercise asks for."""
    lesson = folder / Course().exercises[STYLES_EXERCISE].lesson
    return [
        write(
            lesson / f"{style.stem}-{seed}.ipynb",
            style.read_text().replace("SEED = 0", f"SEED = {seed}"),
        )
        for style in STYLES
        for seed in range(_SEEDS_OF_A_STYLE)
    ]


def write_light(folder: Path, count: int) -> list[Notebook]:
    """All different, and with next to no work of their own."""
    script = "# %%\nimport numpy as np\n\n# %%\nprint(np.arange({}).sum())\n"
    return [write(folder / f"light-{n:03}.ipynb", script.format(n)) for n in range(count)]
