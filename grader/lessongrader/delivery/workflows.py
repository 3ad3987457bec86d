"""Writes the file that makes a service grade each push."""

import os
import re
from pathlib import Path

from lessongrader import atomic
from lessongrader.delivery import packing, scripts, wheel
from lessongrader.errors import UsageError

_ACTION = re.compile(r"[\w.-]+/[\w./-]+@[\w./-]+")
_LARGEST_FETCHED = 9 << 20  # Classroom 50's runner refuses a folder above 10 MiB
_LARGEST_IN_GIT = 100 << 20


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
    """Its runner brings along whatever lies beside the entry point, so the bundle goes there.

    A wheel that is too large for that goes in a folder of its own, which Classroom 50 publishes
    like any other, and which the entry point fetches.
    """
    wheels, script = list(Path(bundle).glob(wheel.PATTERN)), Path(bundle, "install.sh")
    if len(wheels) != 1 or not (script.exists() and Path(bundle, "action.yml").exists()):
        raise UsageError(f"--bundle takes the folder `student` that `pack` wrote, not {bundle!r}.")
    size = wheels[0].stat().st_size
    if size > _LARGEST_IN_GIT:
        raise UsageError(
            f"{wheels[0].name} has {size / 2**20:.0f} MiB, and GitHub takes no file above "
            f"{_LARGEST_IN_GIT >> 20} MiB. Give the assignment a smaller data set."
        )
    entry = _create(out / "autograder.py", scripts.render("autograder.py.in"))
    beside = out.resolve().with_name(f"{out.resolve().name}-wheel")
    home, other = (out, beside) if size <= _LARGEST_FETCHED else (beside, out)
    packing.place(other, {})
    packing.place(home, {wheels[0].name: wheels[0].read_bytes()})
    atomic.write(out / script.name, script.read_bytes())
    return entry


def _create(path: Path, content: bytes) -> Path:
    if os.path.lexists(path) and not (path.is_file() and path.read_bytes() == content):
        raise UsageError(f"{path} exists and is left as it is. Delete it to get a new one.")
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)
    return path
