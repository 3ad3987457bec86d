"""Writes a file so that a reader, or a crash, finds the old content or the new and never a part."""

import os
import secrets
from pathlib import Path


def write(path: Path, content: str | bytes) -> None:
    draft = path.with_name(f".{path.name}.{secrets.token_hex(4)}.part")
    try:
        with draft.open("xb") as file:
            file.write(content.encode() if isinstance(content, str) else content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
