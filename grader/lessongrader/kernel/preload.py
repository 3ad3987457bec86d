"""Everything that each run would otherwise do again."""

import ctypes
import importlib
import importlib.util
import io
import os
import sys
from collections.abc import Collection, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any

from lessongrader.course.datasets import load_all
from lessongrader.course.settings import DataSpec
from lessongrader.evidence import reader
from lessongrader.kernel.adapters.keras import accelerate
from lessongrader.kernel.provenance.locator import Locator
from lessongrader.run.needs import DATA
from lessongrader.sandbox import support

_PLOTTING = ("matplotlib.pyplot", "matplotlib_inline.backend_inline")
_PLOTTING_EXTENSIONS = (
    *("matplotlib.ft2font", "matplotlib._image", "matplotlib._tri"),
    *("matplotlib.backends._backend_agg", "kiwisolver", "PIL.Image", "pyexpat", "unicodedata"),
)
_ADAPTERS = "lessongrader.kernel.adapters"
# What to import for each of a run's `needs`.
FRAMEWORKS = {
    "keras": (
        "tensorflow",
        "keras",
        "pandas",  # the first `fit` would import it
        "tensorflow.keras.callbacks",
        "tensorflow.keras.datasets",
        "tensorflow.keras.utils",
        f"{_ADAPTERS}.keras.hooks",
    ),
    # An optimiser would import `_dynamo`, which takes as long as PyTorch itself.
    "torch": ("torch", "torch._dynamo", f"{_ADAPTERS}.torch.instrument"),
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
_USUAL = (*(name for name in FRAMEWORKS if name != "torch"), DATA)


def preload(datasets: Mapping[str, DataSpec], needs: Collection[str] = _USUAL) -> Locator:
    """Costs next to nothing for what an earlier call has loaded."""
    served = tuple(datasets.items()) if DATA in needs else ()
    _import_kernel()
    if "keras" in needs:
        _link_tensorflow()
    if served:
        importlib.import_module("scipy.spatial")
    # Unpacking the data releases the interpreter, so it overlaps with the imports.
    with ThreadPoolExecutor(1) as thread:
        locator = thread.submit(_locator, served)
        if "keras" in needs:
            _import_keras()
        for name in (name for each in FRAMEWORKS if each in needs for name in FRAMEWORKS[each]):
            _import_if_present(name)
        for name in _PLOTTING if needs else ():
            importlib.import_module(name)
        if not support.obstacle():
            importlib.import_module("lessongrader.sandbox.syscalls")
        if "fonts" in needs:
            _draw_once()
        reader.adapter()
        return locator.result()


@cache
def _locator(datasets: tuple[tuple[str, DataSpec], ...]) -> Locator:
    return Locator(load_all(dict(datasets)))


@cache
def _import_kernel() -> None:
    with _in_place_of({"debugpy": None}):  # nobody debugs a run, and the kernel does without
        importlib.import_module("ipykernel.debugger")
    for name in ("extensions.storemagic", "core.debugger", "core.oinspect", "core.completerlib"):
        importlib.import_module(f"IPython.{name}")


@cache
def _link_tensorflow() -> None:
    """Its native libraries take 0.4 s, in which the interpreter is free for Matplotlib."""
    spec = importlib.util.find_spec("tensorflow")
    if not (spec and spec.origin and sys.platform == "linux"):
        return
    first = Path(spec.origin).parent / "python" / "platform" / "_pywrap_cpu_feature_guard.so"
    for name in _PLOTTING_EXTENSIONS:  # each would wait for the linker
        _import_if_present(name)
    with ThreadPoolExecutor(1) as thread:
        thread.submit(ctypes.CDLL(None).dlopen, bytes(first), os.RTLD_NOW)
        importlib.import_module("matplotlib.pyplot")  # which Keras imports
        _draw_once()


@cache
def _import_keras() -> None:
    """Without half a second of SciPy and scikit-learn, which few of its users need."""
    with _in_place_of({name: _on_first_use(name) for name in ("scipy.signal", "keras.wrappers")}):
        _import_if_present("tensorflow")
        _import_if_present("keras")
    if "keras" in sys.modules:
        accelerate.prepare()


def _on_first_use(name: str) -> ModuleType:
    def attribute(wanted: str) -> object:
        if sys.modules.get(name) is module:
            raise AttributeError(wanted)
        return getattr(importlib.import_module(name), wanted)

    module = ModuleType(name)
    vars(module)["__getattr__"] = attribute
    return module


@contextmanager
def _in_place_of(modules: Mapping[str, Any]) -> Iterator[None]:
    absent = modules.keys() - sys.modules.keys()
    sys.modules.update({name: modules[name] for name in absent})
    try:
        yield
    finally:
        for name in absent:
            del sys.modules[name]


@cache
def _import_if_present(name: str) -> None:
    """Without a library, or the OpenMP that LightGBM needs, only its users fail."""
    with suppress(ImportError, OSError):
        importlib.import_module(name)


@cache
def _draw_once() -> None:
    """Loads the fonts and the PNG writer."""
    from matplotlib.figure import Figure

    figure = Figure(figsize=(1, 1))
    figure.add_subplot().set_title("0")
    figure.savefig(io.BytesIO(), format="png")
