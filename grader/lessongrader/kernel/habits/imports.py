"""Stand-ins for what only Colab has, and imports that fail alone."""

import ast
import builtins
import importlib
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from unittest.mock import MagicMock

import wrapt

from lessongrader.kernel.adapters.keras import aliases
from lessongrader.kernel.habits import patching, served
from lessongrader.kernel.recorder.journal import Journal

_GUARD = "__lessongrader_import__"
_COLAB = ("drive", "files", "output", "patches", "auth", "userdata", "data_table")


class _GuardImports(ast.NodeTransformer):
    """A missing package then costs what uses it, not every import and line below it."""

    def visit_Module(self, node: ast.Module) -> ast.Module:
        node.body = [part for statement in node.body for part in self._guarded(statement)]
        return node

    def _guarded(self, statement: ast.stmt) -> Iterator[ast.stmt]:
        parts: list[ast.stmt]
        match statement:
            case ast.Import(names):
                parts = [ast.Import([name]) for name in names]
            case ast.ImportFrom(module, names, level) if module != "__future__":
                parts = [ast.ImportFrom(module, [name], level) for name in names]
            case _:
                yield statement
                return
        for part in parts:
            guard = ast.withitem(ast.Call(ast.Name(_GUARD, ast.Load()), [], []))
            yield ast.fix_missing_locations(ast.copy_location(ast.With([guard], [part]), statement))


def _without_tensorboard(keras: Any) -> None:
    class TensorBoard(keras.callbacks.Callback):  # type: ignore[misc]
        """TensorBoard is not installed, and nobody would see its logs."""

        def __init__(self, *_: object, **__: object) -> None:
            super().__init__()

    aliases.replace("callbacks", "TensorBoard", TensorBoard)


def _without_widgets(notebook: Any) -> None:
    """tqdm's bars for notebooks become those for a terminal."""
    from tqdm import std

    notebook.tqdm = notebook.tqdm_notebook = std.tqdm
    notebook.trange = notebook.tnrange = std.trange
    notebook.IProgress = object  # or tqdm.auto warns that widgets are missing


def _download(handle: str, *_: object, **__: object) -> str:
    """The folder in which Kaggle has the files, each of which is written when it is read."""
    if handle not in served.KAGGLEHUB:
        raise ConnectionError(f"{handle} is not one of the course's data sets.")
    return f"/kaggle/input/{handle.rpartition('/')[2]}"


def install(shell: Any, journal: Journal) -> None:
    @contextmanager
    def guard() -> Iterator[None]:
        try:
            yield
        except ImportError as error:
            journal.raised(error)

    setattr(builtins, _GUARD, guard)
    shell.ast_transformers.append(_GuardImports())
    _stand_in_for_colab()
    patching.add_module("kagglehub", dataset_download=_download, competition_download=_download)
    wrapt.register_post_import_hook(_without_widgets, "tqdm.notebook")
    for module, calls in served.DO_NOTHING.items():
        for call in calls:
            patching.wrap(module, call, lambda *_, **__: None)
    wrapt.register_post_import_hook(_without_tensorboard, "keras")
    aliases.replace("utils", "plot_model", lambda *_, **__: None)  # needs Graphviz


def _stand_in_for_colab() -> None:
    colab = MagicMock(name="google.colab", __path__=[], __spec__=None)
    colab.drive.mount.return_value = colab.files.download.return_value = None
    colab.files.upload = lambda *_, **__: {
        path.name: path.read_bytes() for path in sorted(Path().iterdir()) if path.is_file()
    }
    sys.modules["google.colab"] = colab
    try:
        google = importlib.import_module("google")  # protobuf's namespace
    except ModuleNotFoundError:
        google = patching.add_module("google")
    google.colab = colab  # type: ignore[attr-defined]
    sys.modules.update({f"google.colab.{name}": getattr(colab, name) for name in _COLAB})
