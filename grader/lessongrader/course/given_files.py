"""Reads a file or folder that the course gives to submissions."""

import hashlib
from functools import cache
from pathlib import Path

import xxhash


def digest(content: bytes) -> str:
    return xxhash.xxh3_128_hexdigest(content)


@cache
def file_digest(path: Path) -> str:
    """Read once in a process, like the data set that it stands for."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, xxhash.xxh3_128).hexdigest()


def read_tree(path: Path) -> dict[str, bytes]:
    """By path from the parent of `path`. Hidden files, which desktops leave, are skipped."""
    if not path.is_dir():
        return {path.name: path.read_bytes()}
    found = (each.relative_to(path) for each in sorted(path.rglob("*")) if each.is_file())
    return {
        f"{path.name}/{each.as_posix()}": (path / each).read_bytes()
        for each in found
        if not any(part.startswith((".", "__MACOSX", "__pycache__")) for part in each.parts)
    }
