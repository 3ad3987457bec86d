"""Stand-ins for modules that only Colab has, and imports that fail alone."""

import ast
import builtins
import importlib
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType
from typing import Any
from unittest.mock import MagicMock

import matplotlib
import wrapt

from lessongrader.kernel.adapters.keras import aliases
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
    matplotlib.use = lambda *_, **__: None  # figures go to the report, whatever window is asked for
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
        google = sys.modules["google"] = ModuleType("google")
    google.colab = colab  # type: ignore[attr-defined]
    sys.modules.update({f"google.colab.{name}": getattr(colab, name) for name in _COLAB})
