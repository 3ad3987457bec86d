"""Lists a folder or a zip, less its litter, without reading a file or following a link."""

import os
import re
import stat
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Literal
from zipfile import ZipFile, ZipInfo

from lessongrader.intake import quotas
from lessongrader.intake.litter import ENVIRONMENT_MARKS, is_litter
from lessongrader.intake.sanitize import printable
from lessongrader.value import Value

Kind = Literal["file", "folder", "special", "unreadable", "escaping"]

_UTF8_FLAG = 0x800
_ESCAPING = re.compile(r"^/|^[A-Za-z]:/|(?:^|/)\.\.(?:/|$)")


class Entry(Value):
    """One thing in a folder or a zip."""

    parts: tuple[str, ...]  # the path that it is known by
    kind: Kind
    size: int = 0
    location: bytes = b""  # of the file, or of its zip; bytes, as a name on disk need not be text
    member: int | None = None  # its index in the zip, where names may repeat

    @property
    def name(self) -> str:
        return "/".join(self.parts)

    def renamed(self, *parts: str) -> "Entry":
        return self.model_copy(update={"parts": parts})


def list_folder(folder: Path, without: Collection[str] = ()) -> list[Entry]:
    """Everything below the folder. One child's excess is cut off, and refused when it is read."""
    entries: list[Entry] = []
    for child in _children(os.fspath(folder), without):
        end = len(entries) + quotas.FILES + 2
        for entry in walk(child, (), without):
            entries.append(entry)
            if len(entries) >= end:
                break
    return entries


def walk(path: str, parent: tuple[str, ...], without: Collection[str]) -> Iterator[Entry]:
    """The thing at `path`, and then whatever is inside it, but for the paths in `without`."""
    parts = (*parent, printable(os.path.basename(path)))  # noqa: PTH119 (pathlib triples the time)
    try:
        status = os.lstat(path)
        is_folder = stat.S_ISDIR(status.st_mode)
        enter = is_folder and len(parts) <= quotas.PATH_DEPTH + 1
        children = _children(path, without) if enter else []
    except OSError:
        yield Entry(parts=parts, kind="unreadable")
        return
    if stat.S_ISREG(status.st_mode):
        yield Entry(parts=parts, kind="file", size=status.st_size, location=os.fsencode(path))
    else:
        yield Entry(parts=parts, kind="folder" if is_folder else "special")
    for child in children:
        yield from walk(child, parts, without)


def _children(folder: str, without: Collection[str]) -> list[str]:
    with os.scandir(folder) as scan:
        paths = {child.name: child.path for child in scan if child.path not in without}
    in_environment = not ENVIRONMENT_MARKS.isdisjoint(paths)
    return [
        paths[name] for name in sorted(paths) if not is_litter(name, in_environment=in_environment)
    ]


def list_zip(archive: ZipFile, location: bytes = b"") -> list[Entry]:
    members = archive.infolist()
    names = [_member_name(member) for member in members]
    # Deeper paths are refused when read; cutting them here keeps the listing linear.
    paths = [
        tuple(part for part in name.split("/") if part.strip("."))[: quotas.PATH_DEPTH + 3]
        for name in names
    ]
    environments = {
        path[:depth]
        for path in paths
        for depth, part in enumerate(path)
        if part in ENVIRONMENT_MARKS
    }
    entries: list[Entry] = []
    littered: set[tuple[str, ...]] = set()
    for index, (member, name, path) in enumerate(zip(members, names, paths, strict=True)):
        if _ESCAPING.search(name):
            entries.append(Entry(parts=tuple(map(printable, path)) or ("..",), kind="escaping"))
            continue
        kept = _before_litter(path, environments)
        parts = tuple(map(printable, kept))
        if path and kept == path:
            kind = _member_kind(member, name)
            size = member.file_size if kind == "file" else 0
            entries.append(
                Entry(parts=parts, kind=kind, size=size, location=location, member=index)
            )
        elif parts and parts not in littered:
            # A student whose folder holds only litter still gets a row.
            littered.add(parts)
            entries.append(Entry(parts=parts, kind="folder"))
    return entries


def _before_litter(path: tuple[str, ...], environments: set[tuple[str, ...]]) -> tuple[str, ...]:
    for depth, part in enumerate(path):
        if is_litter(part, in_environment=path[:depth] in environments):
            return path[:depth]
    return path


def _member_name(member: ZipInfo) -> str:
    name = member.filename
    if not member.flag_bits & _UTF8_FLAG:
        # macOS writes UTF-8 names without the flag that says so.
        with suppress(UnicodeError):
            name = name.encode("cp437").decode()
    return name.replace("\\", "/")


def _member_kind(member: ZipInfo, name: str) -> Kind:
    if name.endswith("/"):
        return "folder"
    file_type = stat.S_IFMT(member.external_attr >> 16)
    if file_type == stat.S_IFDIR:
        return "folder"
    return "file" if file_type in (0, stat.S_IFREG) else "special"
