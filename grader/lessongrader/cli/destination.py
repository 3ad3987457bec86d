"""Refuses a place that cannot be written to, before the work for it is done."""

import os
from pathlib import Path

from lessongrader.errors import UsageError


def require_writable(folder: Path) -> None:
    """It need not exist yet, and is not made."""
    from tempfile import TemporaryFile

    nearest = next(each for each in (folder, *folder.absolute().parents) if os.path.lexists(each))
    try:
        TemporaryFile(dir=nearest).close()
    except OSError as error:
        raise UsageError(f"Cannot write to {folder}: {error.strerror}.") from error
