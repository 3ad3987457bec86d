"""Paths from another computer lead to the working directory."""

import builtins
import io
import os
import re
from collections.abc import Callable
from contextlib import suppress
from functools import wraps
from pathlib import Path
from typing import Any

import wrapt
from IPython.core import interactiveshell
from numpy.lib import _datasource

from lessongrader.evidence.records import Load
from lessongrader.kernel.recorder.journal import Journal

_COLAB = re.compile(r"/(content|kaggle)(/|$)")


def install(journal: Journal) -> None:
    work = Path.cwd()
    given = {path.name: path for path in sorted(work.rglob("*"), reverse=True) if path.is_file()}
    tables = _course_files(journal, given)
    stat = os.stat

    def redirect(path: Any) -> Any:
        """A file that was provided is found by its name; Colab's folders are the working one."""
        text = os.fspath(path) if isinstance(path, str | os.PathLike) else None
        if not isinstance(text, str):
            return path
        name = re.split(r"[\\/]", text)[-1]
        if _COLAB.match(text):
            return given.get(name, work / name if "." in name else work)
        if name in tables:
            try:
                stat(text)
            except OSError:
                return given[name]
        return path

    def redirected(function: Callable[..., Any]) -> Callable[..., Any]:
        @wraps(function)
        def call(*args: Any, **kwargs: Any) -> Any:
            return function(*map(redirect, args[:1]), *args[1:], **kwargs)

        return call

    @redirected
    def opened(*args: Any, original: Callable[..., Any] = io.open, **kwargs: Any) -> Any:
        file = original(*args, **kwargs)
        name = Path(str(file.name)).name
        if name in tables and not file.readable():
            del tables[name]  # the student's own table takes its place
        elif tables.get(name):
            journal.write(Load(site=journal.site(), dataset=tables[name]))
        return file

    def change_folder(path: Any, original: Callable[[Any], None] = os.chdir) -> None:
        with suppress(OSError):
            if Path(path).resolve().is_relative_to(work):
                original(path)

    def make_folder(path: Any, *args: Any, original: Any = os.mkdir, **kwargs: Any) -> None:
        if redirect(path) != work:
            original(path, *args, **kwargs)

    def redirect_hdf5(h5py: Any) -> None:
        original = h5py.File.__init__
        h5py.File.__init__ = lambda file, name, *args, **kwargs: original(
            file, redirect(name), *args, **kwargs
        )

    wrapt.register_post_import_hook(redirect_hdf5, "h5py")
    builtins.open = io.open = opened
    interactiveshell.io_open = opened  # type: ignore[attr-defined]  # under IPython's `open`
    os.stat, os.listdir = redirected(os.stat), redirected(os.listdir)
    os.chdir, os.mkdir = change_folder, make_folder
    _datasource.open = redirected(_datasource.open)  # NumPy's text readers open files by this


def _course_files(journal: Journal, given: dict[str, Path]) -> dict[str, str]:
    """The course's files by name, each with its data set, or "" if it is the student's own."""
    return {
        name: dataset if journal.locator.is_file_of(dataset, given[name]) else ""
        for dataset, data in journal.locator.datasets.items()
        if (name := data.spec.file.name) in given
    }
