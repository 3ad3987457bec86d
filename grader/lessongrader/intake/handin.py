"""Who handed in what, before any of it is read."""

import os
import re
from collections.abc import Collection
from itertools import islice
from pathlib import Path
from typing import Literal

from pydantic import NaiveDatetime

from lessongrader.errors import UsageError
from lessongrader.intake import quotas
from lessongrader.intake.entries import Entry, walk
from lessongrader.intake.sanitize import printable
from lessongrader.value import Value

Site = Literal["plain", "canvas", "moodle", "blackboard", "brightspace"]

_ID_BYTES = 120
_NOT_IN_FOLDER_NAMES = re.compile(r'[<>:"/\\|?*]')
_DEVICE = re.compile(r"(?:con|prn|aux|nul|com\d|lpt\d)(?:\.|$)", re.IGNORECASE)
_EXTENSION = re.compile(r"(?<=.)(?:\.ipynb(?:\.txt|\.json)|\.tar\.gz|\.[^. ]+)$", re.IGNORECASE)


class HandIn(Value):
    id: str  # unique in its class, whatever the letter case, and safe as one folder name
    name: str
    site: Site = "plain"
    site_id: str  # what the gradebook is matched on
    feedback_prefix: str = ""  # how a feedback file's name must start for the site to take it
    late: bool = False
    handed_in: NaiveDatetime | None = None  # on the site's clock
    entries: tuple[Entry, ...]
    notes: tuple[str, ...] = ()
    problem: str | None = None  # why it is ungradable, where the listing already shows that

    @classmethod
    def of(cls, path: Path, without: Collection[str] = ()) -> "HandIn":
        """One file, zip or folder. A file's neighbours are not part of it."""
        if not os.path.lexists(path):
            raise UsageError(f"There is no file or folder {printable(str(path))}.")
        # Unlike resolve(), this names "." without following a link at the end of the path.
        location = os.path.abspath(path)  # noqa: PTH100
        return cls.plain(list(islice(walk(location, (), without), quotas.FILES + 2)))

    @classmethod
    def plain(cls, entries: list[Entry]) -> "HandIn":
        """The hand-in made of one file, or of one folder and what is inside it."""
        top = entries[0].parts[0]
        is_folder = any(len(entry.parts) > 1 or entry.kind == "folder" for entry in entries)
        name = top if is_folder else _EXTENSION.sub("", top)
        inside = (
            entry.renamed(*entry.parts[1:] or entry.parts)
            for entry in entries
            if len(entry.parts) > 1 or entry.kind != "folder"
        )
        return cls(id=safe_id(name), name=name, site_id=name, entries=tuple(inside))


def safe_id(name: str) -> str:
    """The name, changed only as far as a folder on Linux, macOS or Windows demands."""
    safe = _NOT_IN_FOLDER_NAMES.sub("_", name).encode()[:_ID_BYTES].decode(errors="ignore")
    safe = safe.strip(". ")
    return f"_{safe}" if not safe or _DEVICE.match(safe) else safe
