"""Reads the bytes of listed entries."""

import os
import stat
import sys
import zlib
from contextlib import ExitStack
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile

from lessongrader.errors import UngradableError
from lessongrader.intake.entries import Entry

# All that zipfile raises on damaged input.
ZIP_ERRORS = (
    BadZipFile, EOFError, NotImplementedError, OSError, OverflowError, ValueError, zlib.error,
)  # fmt: skip

_ENCRYPTED_FLAG = 0x1
_NO_LINK_OR_PIPE = 0 if sys.platform == "win32" else os.O_NOFOLLOW | os.O_NONBLOCK


class Contents(ExitStack):
    """A reader that keeps each zip on disk open until its block ends."""

    def __init__(self) -> None:
        super().__init__()
        self._archives: dict[bytes, ZipFile] = {}

    def read(self, entry: Entry, archive: ZipFile | None = None) -> bytes:
        """No more than the listed size, which is what the limits were checked against."""
        try:
            if entry.member is None:
                return _read_file(entry)
            return _read_member(entry, archive or self._archive(entry.location), entry.member)
        except PermissionError as error:
            raise UngradableError(f"{entry.name} cannot be read: permission denied.") from error
        except (*ZIP_ERRORS, IndexError) as error:
            raise UngradableError(f"{entry.name} is damaged or missing.") from error

    def _archive(self, location: bytes) -> ZipFile:
        if location not in self._archives:
            self._archives[location] = self.enter_context(ZipFile(os.fsdecode(location)))
        return self._archives[location]


def _read_file(entry: Entry) -> bytes:
    # The file may have been swapped for a link or a pipe since it was listed.
    descriptor = os.open(entry.location, os.O_RDONLY | _NO_LINK_OR_PIPE)
    with os.fdopen(descriptor, "rb") as file:
        if not stat.S_ISREG(os.fstat(file.fileno()).st_mode):
            raise UngradableError(f"{entry.name} is not a plain file.")
        return file.read(entry.size)


def _read_member(entry: Entry, archive: ZipFile, index: int) -> bytes:
    member = archive.infolist()[index]
    if member.flag_bits & _ENCRYPTED_FLAG:
        raise UngradableError(f"{entry.name} is protected by a password: zip it without one.")
    # zipfile bounds its output only for deflate: a few bytes of bzip2 can claim gigabytes.
    if member.compress_type not in (ZIP_STORED, ZIP_DEFLATED):
        raise UngradableError(
            f"{entry.name} is compressed by an unusual method: make an ordinary (deflate) zip."
        )
    with archive.open(member) as file:
        return file.read(entry.size)
