"""Tells the files that lessongrader wrote from a user's own, which are never written over."""

import hashlib
import re
from collections.abc import Iterable
from pathlib import Path
from zipfile import BadZipFile, ZipFile

from lessongrader import atomic
from lessongrader.errors import UsageError

_HEAD = 2048  # bytes
_STARTS = {
    ".html": rb"""(?s).*"Content-Security-Policy" content="default-src 'none'; base-uri 'none';""",
    ".json": rb'\{\s*"schema":\s*\d+,\s*"(?:status|assignment)"',
    ".csv": rb"student,status,score,max_score,pending_points,.*,name,note(?:,attention)?\r?\n",
}


def require_ours(paths: Iterable[Path]) -> None:
    for path in paths:
        if not is_ours(path):
            raise refusal(path)


def refusal(path: Path) -> UsageError:
    return UsageError(
        f"{path} is not as lessongrader wrote it, so it was left alone. "
        "Move it away, or choose another folder."
    )


def is_ours(path: Path) -> bool:
    """True also where there is nothing to lose."""
    if not path.is_file():
        return not path.exists()
    if not path.stat().st_size:
        return True
    if _stamp(path).exists():
        return _digest(path.read_bytes()) in _stamp(path).read_text(encoding="ascii").split()
    if path.suffix == ".zip":
        return _holds_feedback(path)
    with path.open("rb") as file:
        return bool(re.match(_STARTS[path.suffix], file.read(_HEAD)))


def write_table(path: Path, content: bytes) -> None:
    """People edit tables in place, so a digest of what was written is kept beside each."""
    # With the old content's digest too, so that a crash between the two writes leaves it ours.
    before = [path.read_bytes()] if path.exists() else []
    if before != [content] or not _stamp(path).exists():
        atomic.write(_stamp(path), "\n".join(map(_digest, [*before, content])))
        atomic.write(path, content)


def _stamp(path: Path) -> Path:
    return path.with_name(f".{path.name}.sha256")


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def _holds_feedback(path: Path) -> bool:
    try:
        with ZipFile(path) as archive:
            return all(name.endswith("feedback.html") for name in archive.namelist())
    except BadZipFile:
        return False
