"""Serves a download of Keras's from the working directory, if a file of that name was given.

`keras.applications` gets its pretrained weights this way.
"""

from collections.abc import Callable
from functools import partial, wraps
from pathlib import Path
from typing import Any

import wrapt

from lessongrader.kernel.adapters.keras import aliases
from lessongrader.kernel.recorder.journal import Journal


def install(journal: Journal) -> None:
    given = {path.name: path for path in reversed(journal.given)}
    wrapt.register_post_import_hook(partial(_serve, given), "keras")


def _serve(given: dict[str, Path], keras: Any) -> None:
    original: Callable[..., str] = keras.utils.get_file

    @wraps(original)
    def get_file(fname: Any = None, origin: Any = None, *args: Any, **options: Any) -> str:
        if path := given.get(str(origin).rpartition("/")[2]) or given.get(str(fname)):
            origin, options = path.as_uri(), options | {"file_hash": None}  # it may be retrained
        return original(fname, origin, *args, **options)

    for module in ("utils", "utils.file_utils"):
        aliases.replace(module, "get_file", get_file)
