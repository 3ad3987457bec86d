"""The user's cache folder. It holds nothing that cannot be made again."""

import os
from contextlib import suppress
from pathlib import Path

import platformdirs

VARIABLE = "LESSONGRADER_CACHE"
RUNS, ARRAYS = "runs", "arrays"
_MOST_BYTES = 4 * 2**30


def folder() -> Path:
    given = os.environ.get(VARIABLE) or platformdirs.user_cache_path("lessongrader")
    return Path(given).expanduser().resolve()


def prune(most_bytes: int = _MOST_BYTES) -> None:
    """Deletes the entries that were used longest ago, until the rest fit."""
    entries = []
    for path in (*folder().glob(f"{RUNS}/*.json"), *folder().glob(f"{ARRAYS}/*.npy")):
        with suppress(OSError):  # another grader may be pruning too
            found = path.stat()
            entries.append((found.st_mtime_ns, found.st_size, path))
    for _, size, path in sorted(entries, reverse=True):
        if (most_bytes := most_bytes - size) < 0:
            with suppress(OSError):
                path.unlink()
