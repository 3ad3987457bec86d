"""Loads a hand-in's files into memory, opening zips, within the limits."""

import io
from collections.abc import Sequence
from pathlib import PurePosixPath
from zipfile import ZipFile

from lessongrader.errors import UngradableError
from lessongrader.intake import quotas
from lessongrader.intake.contents import ZIP_ERRORS, Contents
from lessongrader.intake.entries import Entry, list_zip
from lessongrader.intake.programs import is_program
from lessongrader.intake.sanitize import listed
from lessongrader.intake.tree import Tree

_DIRECTORY_RECORD = b"PK\x01\x02"


def unpack(entries: Sequence[Entry]) -> tuple[dict[str, bytes], list[str]]:
    """The files by relative path, and notes on what was left out."""
    with Contents() as contents:
        unpacker = _Unpacker(contents)
        files = unpacker.load(entries, archive=None, depth=0)
    for name in files:
        _check_path(name)
    notes = []
    if unpacker.special:
        notes.append(f"Links and special files are never followed: {listed(unpacker.special)}.")
    if unpacker.clashing:
        notes.append(f"Left out, since another file has its name: {listed(unpacker.clashing)}.")
    return files, notes


class _Unpacker:
    """Holds the totals, which all zips of a hand-in share."""

    def __init__(self, contents: Contents) -> None:
        self.special: list[str] = []
        self.clashing: list[str] = []
        self._contents = contents
        self._bytes = self._files = self._zip_entries = 0

    def load(
        self, entries: Sequence[Entry], archive: ZipFile | None, depth: int
    ) -> dict[str, bytes]:
        self._admit(entries)
        self.special += [entry.name for entry in entries if entry.kind == "special"]
        tree = Tree()
        # Backwards, since a zip that was updated holds the newer copy last.
        for entry in reversed(entries):
            if entry.kind == "file":
                self._add(tree, entry.name, self._contents.read(entry, archive))
        beside_program = any(map(is_program, tree.files))
        for name in sorted(filter(_is_zip, tree.files)):
            self._expand(tree, name, depth + 1, beside_program=beside_program)
        return tree.files

    def _admit(self, entries: Sequence[Entry]) -> None:
        """Judges by the listing alone, so that a bomb is refused before a byte is inflated."""
        self._files += len(entries)
        self._bytes += sum(entry.size for entry in entries)
        quotas.check_count("The hand-in", self._files, quotas.FILES, "files")
        quotas.check_size("The hand-in, unpacked,", self._bytes, quotas.HAND_IN_BYTES)
        for entry in entries:
            _check_path(entry.name)
            if entry.kind == "escaping":
                raise quotas.LimitError(f"The path of {entry.name} leads outside the hand-in.")
            if entry.kind == "unreadable":
                raise UngradableError(f"{entry.name} cannot be read: check its permissions.")

    def _expand(self, tree: Tree, name: str, depth: int, *, beside_program: bool) -> None:
        data = tree.files[name]
        quotas.check_count("The hand-in", depth, quotas.ZIP_DEPTH, "zips inside zips")
        # ZipFile builds an object for every entry as it opens, so they are counted first.
        self._zip_entries += data.count(_DIRECTORY_RECORD)
        quotas.check_count("The hand-in", self._zip_entries, quotas.ZIP_ENTRIES, "zip entries")
        try:
            archive = ZipFile(io.BytesIO(data))
        except ZIP_ERRORS as error:
            if beside_program:
                return
            fault = "is damaged or is not a zip file" if data else "is empty"
            raise UngradableError(f"{name} {fault}.") from error
        with archive:
            entries = list_zip(archive)
            holds_work = any(is_program(entry.name) or _is_zip(entry.name) for entry in entries)
            if beside_program and not holds_work:
                return  # data, which the program opens for itself
            inner = self.load(entries, archive, depth)
        if not beside_program and (holds_work or not inner):
            del tree.files[name]
        path = PurePosixPath(name)
        fits = all(tree.has_room(str(path.parent / member)) for member in inner)
        folder = path.parent if fits else path.with_suffix("")
        for member, content in inner.items():
            self._add(tree, str(folder / member), content)

    def _add(self, tree: Tree, name: str, data: bytes) -> None:
        if not tree.add(name, data):
            self.clashing.append(name)


def _is_zip(name: str) -> bool:
    return name.lower().endswith(".zip")


def _check_path(name: str) -> None:
    encoded = name.encode()
    parts = encoded.split(b"/")
    what = f"The path {name[:60]}"
    quotas.check_count(what, len(parts), quotas.PATH_DEPTH, "levels")
    quotas.check_count(what, len(encoded), quotas.PATH_BYTES, "bytes")
    quotas.check_count(what, max(map(len, parts)), quotas.NAME_BYTES, "bytes in one name")
    if {b"", b".", b".."} & set(parts):
        raise quotas.LimitError(f"{what} leads outside the hand-in.")
