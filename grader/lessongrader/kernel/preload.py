"""Everything that each run would otherwise do again."""

import importlib
import io
from collections.abc import Collection, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from lessongrader.course.datasets import load_all
from lessongrader.course.settings import DataSpec
from lessongrader.evidence import reader
from lessongrader.kernel.provenance.locator import Locator
from lessongrader.sandbox import support

_ALWAYS = (
    "matplotlib.pyplot",
    "matplotlib_inline.backend_inline",
    "ipykernel.debugger",
    "IPython.extensions.storemagic",
)
_ADAPTERS = "lessongrader.kernel.adapters"
# What to import ahead for a run that uses each. A run can still import any library by itself.
FRAMEWORKS = {
    "keras": (
        "tensorflow",
        "keras",
        "tensorflow.keras.callbacks",
        "tensorflow.keras.datasets",
        "tensorflow.keras.utils",
        f"{_ADAPTERS}.keras.hooks",
        f"{_ADAPTERS}.keras.accelerate",
    ),
    "pandas": ("pandas",),
    "seaborn": ("seaborn",),
    "sklearn": (
        "sklearn.metrics",
        "sklearn.model_selection",
        "sklearn.preprocessing",
        f"{_ADAPTERS}.estimators",
    ),
    "estimators": ("skops.io",),  # which exports them, and imports all of scikit-learn's
    "lightgbm": ("lightgbm", f"{_ADAPTERS}.boosters"),
}


def preload(
    datasets: Mapping[str, DataSpec], frameworks: Collection[str] = FRAMEWORKS.keys()
) -> Locator:
    # Unpacking the data releases the interpreter, so it overlaps with the imports.
    with ThreadPoolExecutor(1) as thread:
        locator = thread.submit(lambda: Locator(load_all(datasets)))
        for name in (
            name for each in FRAMEWORKS if each in frameworks for name in FRAMEWORKS[each]
        ):
            # Without a library, or the OpenMP that LightGBM needs, only its users fail.
            with suppress(ImportError, OSError):
                importlib.import_module(name)
        for name in (*_ALWAYS, *(["scipy.spatial"] if datasets else [])):
            importlib.import_module(name)
        if not support.obstacle():
            importlib.import_module("lessongrader.sandbox.syscalls")
        _draw_once()
        reader.adapter()
        return locator.result()


def _draw_once() -> None:
    """Loads the fonts and the PNG writer."""
    from matplotlib.figure import Figure

    figure = Figure(figsize=(1, 1))
    figure.add_subplot().set_title("0")
    figure.savefig(io.BytesIO(), format="png")
