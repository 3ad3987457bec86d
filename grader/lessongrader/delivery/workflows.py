"""Writes the file that makes a service grade each push."""

import os
import re
from pathlib import Path

from lessongrader.delivery import packing, scripts, wheel
from lessongrader.errors import UsageError

_ACTION = re.compile(r"[\w.-]+/[\w./-]+@[\w./-]+")


def github(bundle: str, out: Path) -> Path:
    if not _ACTION.fullmatch(bundle):
        raise UsageError(
            f"--bundle takes the bundle's repository as OWNER/NAME@REF, not {bundle!r}."
        )
    workflow = scripts.render("github.yml", bundle=bundle)
    return _create(out / ".github" / "workflows" / "lessongrader.yml", workflow)


def gitlab(bundle: str, out: Path) -> Path:
    if not re.fullmatch(r"(?:https?|file)://\S+", bundle):
        raise UsageError(f"--bundle takes the https:// address of a repository, not {bundle!r}.")
    return _create(out / ".gitlab-ci.yml", scripts.render("gitlab.yml", bundle=bundle))


def classroom50(bundle: str, out: Path) -> Path:
    """Its runner brings along whatever lies beside the entry point, so the bundle goes there."""
    files = [*Path(bundle).glob(wheel.PATTERN), *Path(bundle).glob("install.sh")]
    if len(files) != 2 or not Path(bundle, "action.yml").exists():
        raise UsageError(f"--bundle takes the folder `student` that `pack` wrote, not {bundle!r}.")
    entry = _create(out / "autograder.py", scripts.render("autograder.py.in"))
    packing.place(out, {file.name: file.read_bytes() for file in files})
    return entry


def _create(path: Path, content: bytes) -> Path:
    if os.path.lexists(path) and not (path.is_file() and path.read_bytes() == content):
        raise UsageError(f"{path} exists and is left as it is. Delete it to get a new one.")
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)
    return path
