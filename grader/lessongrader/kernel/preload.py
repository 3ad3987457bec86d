"""Everything that each run would otherwise do again."""

import importlib
import io
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from lessongrader.course.datasets import load_all
from lessongrader.course.settings import DataSpec
from lessongrader.evidence import reader
from lessongrader.kernel.provenance.locator import Locator
from lessongrader.sandbox import support

_LIBRARIES = (
    "tensorflow",
    "keras",
    "tensorflow.keras.callbacks",
    "tensorflow.keras.datasets",
    "tensorflow.keras.utils",
    "pandas",
    "matplotlib.pyplot",
    "matplotlib_inline.backend_inline",
    "seaborn",
    "sklearn.decomposition",
    "sklearn.ensemble",
    "sklearn.metrics",
    "sklearn.model_selection",
    "sklearn.neural_network",
    "sklearn.pipeline",
    "sklearn.preprocessing",
    "ipykernel.debugger",
    "IPython.extensions.storemagic",
)


def preload(datasets: Mapping[str, DataSpec]) -> Locator:
    # Unpacking the data releases the interpreter, so it overlaps with the imports.
    with ThreadPoolExecutor(1) as thread:
        locator = thread.submit(lambda: Locator(load_all(datasets)))
        for name in _LIBRARIES:
            importlib.import_module(name)
        with suppress(OSError):  # needs the system's OpenMP; without it only its users fail
            importlib.import_module("lightgbm")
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
