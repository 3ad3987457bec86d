"""Paths from another computer lead into the working directory.

This is a convenience and no guard: what it does not redirect, confinement still refuses.
"""

import builtins
import io
import os
import re
import sys
import tempfile
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial
from os import lstat, mkdir  # as they were before `install`
from pathlib import Path
from typing import Any

from lessongrader.evidence.records import Load
from lessongrader.kernel.habits import patching, served
from lessongrader.kernel.habits.kaggle import CsvFiles
from lessongrader.kernel.habits.served import Access
from lessongrader.kernel.recorder.journal import Journal

Parts = tuple[str, ...]
_DRIVE = re.compile(r"[A-Za-z]:(?=/)")
_WRITING_FLAGS = os.O_WRONLY | os.O_RDWR | os.O_CREAT


def _exists(path: str | Path) -> bool:
    try:
        lstat(path)
    except (OSError, ValueError):
        return False
    return True


def _folded(parts: Iterable[str]) -> Parts:
    """As Windows and macOS compare names."""
    return tuple(unicodedata.normalize("NFC", part).casefold() for part in parts)


def _make_folder(folder: Path) -> None:
    for each in (*reversed(folder.parents), folder):
        if not _exists(each):
            mkdir(each)  # noqa: PTH102


class Paths:
    def __init__(
        self, work: Path, everywhere: Iterable[str], made: Callable[[Parts], Path | None]
    ) -> None:
        """Files in `everywhere` are found by name alone; `made` supplies what was not given."""
        self._work, self._made = work, made
        self._everywhere = set(_folded(everywhere))
        given = sorted(work.rglob("*"), reverse=True)
        self._by_spelling = {_folded(path.parts): path for path in given}
        self._by_name = defaultdict(list)
        for path in given:
            self._by_name[_folded([path.name])].append(path)
        installation = (sys.prefix, sys.base_prefix, str(Path(__file__).parents[2]), *sys.path)
        self._installation = tuple(f"{each}{os.sep}" for each in installation if len(each) > 1)
        # Folders of other computers, whatever this one has there, and the folder that each is here.
        self._roots = dict.fromkeys((Path(root).parts[1:] for root in served.WORK_FOLDERS), work)
        self._roots["tmp",] = Path(tempfile.gettempdir())

    def locate(self, text: str, access: Access) -> str:
        """The path to use in place of `text`."""
        if not (placed := self._place(text)):
            return text
        base, parts, foreign = placed
        path = base
        for depth, part in enumerate(parts, 1):
            path /= part
            if not _exists(path) and (depth < len(parts) or access is not Access.WRITE):
                path = self._by_spelling.get(_folded(path.parts), path)
        if access is Access.WRITE:
            if foreign:  # the folder was there on the other computer
                _make_folder(path.parent)
        elif not _exists(path):
            if found := self._elsewhere(path, foreign, access):
                return str(found)
            if not _exists(text):
                return text  # so that the error quotes what the student wrote
        return text if path == Path(text).absolute() else str(path)

    def enter(self, text: str) -> str:
        """For a change of folder. One that was not handed in is the working directory from now."""
        folder = self.locate(text, Access.LIST)
        if Path(folder) == self._work and text.startswith("/"):
            self._roots[Path(text).parts[1:]] = self._work
        return folder

    def _place(self, text: str) -> tuple[Path, Parts, bool] | None:
        """A folder here, the names below it, and whether the path led outside the run's folder."""
        if not text or "\0" in text:
            return None
        spelt = text.replace("\\", "/")
        relative = not (spelt.startswith("/") or _DRIVE.match(spelt))
        whole = Path(os.path.abspath(spelt) if relative else os.path.normpath(spelt))  # noqa: PTH100
        if whole.is_relative_to(self._work):
            parts = whole.relative_to(self._work).parts
            if _exists(text):
                return None
            if ("content", *parts[:2]) in self._roots and parts:  # Drive, seen from Colab's folder
                return self._work, parts[2:], True
            return self._work, parts, False
        beside = whole.is_relative_to(self._work.parent)
        if relative or (beside and not _exists(text)):  # as intake moves side files down
            steps = Path(os.path.relpath(whole, self._work)).parts
            return self._work, tuple(step for step in steps if step != ".."), True
        parts = whole.parts[1:]  # without the root, or Windows's drive
        above = self._work.is_relative_to(whole) and parts not in self._roots
        if beside or above or f"{text}{os.sep}".startswith(self._installation):
            return None
        for depth in range(len(parts), 0, -1):
            if base := self._roots.get(parts[:depth]):
                return base, parts[depth:], True
        return None if _exists(text) else (self._work, parts, True)

    def _elsewhere(self, missing: Path, foreign: bool, access: Access) -> Path | None:
        if foreign and access is not Access.LOOK:  # the hand-in's own folder may have had any name
            below = missing.parts[len(self._work.parts) :]
            for start in range(1, len(below)):
                if _exists(path := self._work.joinpath(*below[start:])):
                    return path
        parts = _folded(missing.parts)
        # Some sites flatten a hand-in's folders. But asking for a file must not bring it about.
        flattened = access is Access.READ and not _exists(missing.parent)
        if (foreign or flattened or parts[-1] in self._everywhere) and (
            given := self._nearest(parts)
        ):
            return given
        if access is Access.LIST:
            return self._work if foreign else None
        return self._made(parts)

    def _nearest(self, parts: Parts) -> Path | None:
        """The one given file or folder whose path ends most like this."""
        alike = self._by_name.get(parts[-1:], [])
        for depth in range(2, len(parts) + 1):
            closer = [path for path in alike if _folded(path.parts[-depth:]) == parts[-depth:]]
            if not closer:
                break
            alike = closer
        fewest = min((len(path.parts) for path in alike), default=0)
        highest = [path for path in alike if len(path.parts) == fewest]
        return highest[0] if len(highest) == 1 else None


def install(journal: Journal, assigned: tuple[str, ...]) -> Paths:
    work = Path.cwd()
    tables = _course_files(journal, work)
    paths = Paths(work, tables, CsvFiles(journal, assigned).find)
    # The folders of images that have not been read yet.
    folders = {work / d.spec.file.name: n for n, d in journal.locator.offered.items() if d.pictures}

    def note_load(dataset: str | None) -> None:
        if dataset:
            journal.write(Load(site=journal.site(), dataset=dataset))

    def local(path: Any, access: Access | None) -> Any:
        text = os.fspath(path) if access and isinstance(path, str | os.PathLike) else None
        if not (access and isinstance(text, str)):
            return path
        found = paths.locate(text, access)
        if folders and access in (Access.READ, Access.LIST) and not journal.busy:
            for folder in filter(Path(found).absolute().is_relative_to, list(folders)):
                note_load(folders.pop(folder, None))
        return path if found == text else found

    def redirect(
        accesses: dict[str, Access | None],
        original: Callable[..., Any],
        /,
        *args: Any,
        **named: Any,
    ) -> Any:
        if any(name.endswith("dir_fd") and value is not None for name, value in named.items()):
            return original(*args, **named)
        given = dict(zip(accesses, args, strict=False)) | named
        for name, value in given.items():  # such a reader may never call Python's `open`
            if accesses.get(name) is Access.READ:
                for each in value if isinstance(value, list) else [value]:
                    note_load(tables.get(Path(each).name) if isinstance(each, str) else None)
        first = map(local, args, accesses.values())
        named = {name: local(value, accesses.get(name)) for name, value in named.items()}
        return original(*first, *args[len(accesses) :], **named)

    def by_mode(mode: object) -> Access:
        return Access.WRITE if set(str(mode)) & set("wxa") else Access.READ

    def open_file(original: Any, /, file: Any, mode: str = "r", *args: Any, **named: Any) -> Any:
        opened = original(local(file, by_mode(mode)), mode, *args, **named)
        name = Path(str(opened.name)).name
        if name in tables and not opened.readable():
            del tables[name]  # the student's own table takes its place
        else:
            note_load(tables.get(name))
        return opened

    def open_descriptor(original: Any, /, path: Any, flags: int, *args: Any, **named: Any) -> Any:
        access = Access.WRITE if flags & _WRITING_FLAGS else Access.LOOK
        return redirect({"path": access}, original, path, flags, *args, **named)

    def open_hdf5(
        original: Any, file: Any, /, name: Any, mode: str = "r", *args: Any, **named: Any
    ) -> None:
        original(file, local(name, by_mode(mode)), mode, *args, **named)

    def change_folder(original: Callable[[str], None], /, path: Any) -> None:
        with suppress(OSError):
            if Path(folder := paths.enter(os.fspath(path))).resolve().is_relative_to(work):
                original(folder)

    for module, calls in served.PATH_CALLS.items():
        for name, accesses in calls.items():
            patching.wrap(module, name, partial(redirect, accesses))
    patching.wrap("io", "open", open_file)
    patching.wrap("os", "open", open_descriptor)
    patching.wrap("os", "chdir", change_folder)
    patching.wrap("h5py", "File.__init__", open_hdf5)
    # These three took their copies of `open` when they were imported.
    for module, name in (
        ("IPython.core.interactiveshell", "io_open"),
        ("bz2", "_builtin_open"),
        ("tarfile", "bltn_open"),
    ):
        patching.wrap(module, name, open_file)
    builtins.open = io.open
    return paths


def _course_files(journal: Journal, work: Path) -> dict[str, str]:
    """The course's files by name, each with its data set, or "" if it is the student's own."""
    given = {path.name: path for path in sorted(work.rglob("*"), reverse=True) if path.is_file()}
    return {
        name: dataset if journal.locator.is_file_of(dataset, given[name]) else ""
        for dataset, data in journal.locator.datasets.items()
        if (name := data.spec.file.name) in given
    }
