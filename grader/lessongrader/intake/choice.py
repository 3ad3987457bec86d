"""Chooses which of a hand-in's notebooks and scripts to run, and accounts for the rest."""

import re
from collections.abc import Callable, Mapping
from pathlib import PurePosixPath

from lessongrader.intake import quotas
from lessongrader.intake.dependencies import used_by_others
from lessongrader.intake.programs import code_of, is_notebook, is_program, read_programs
from lessongrader.intake.sanitize import listed
from lessongrader.intake.submission import Submission

_PACKAGING = {"__init__.py", "setup.py", "conftest.py", "noxfile.py", "autograder.py"}
_UNIT_TEST = re.compile(rb"def test|import (?:pytest|unittest)")
_DRAFT = re.compile(r"(?<![a-z])(?:old|backups?|bak|drafts?|checkpoint)(?![a-z])", re.IGNORECASE)


def choose(files: Mapping[str, bytes]) -> tuple[list[Submission], list[str]]:
    """The programs to run, in order, and a note on each that is not run. `files` holds some."""
    names = sorted(filter(is_program, files), key=_running_order)
    notes: list[str] = []

    def set_aside(unwanted: Callable[[str], object], reason: str) -> None:
        """A preference, never a ban: it does nothing if it would leave nothing."""
        dropped = [name for name in names if unwanted(name)]
        if 0 < len(dropped) < len(names):
            notes.append(f"Not run ({reason}): {listed(dropped)}.")
            names[:] = [name for name in names if not unwanted(name)]

    set_aside(lambda name: _is_tooling(name, files[name]), "tests or packaging")
    programs, faults = read_programs({name: files[name] for name in names})
    code = {name: code_of(programs[name]) if name in programs else "" for name in names}
    # A damaged notebook still shows its imports, and its helper must not be graded in its place.
    helpers = used_by_others(code | {name: _glimpse(files[name]) for name in faults})
    set_aside(helpers.__contains__, "another file imports or runs it")
    if not any(name in programs and (programs[name].steps or not faults) for name in names):
        raise next(iter(faults.values()))
    notes += [f"Not run: {faults[name]}" for name in names if name in faults]
    names[:] = [name for name in names if name in programs]
    set_aside(lambda name: not programs[name].steps, "no code")
    set_aside(_DRAFT.search, "named as a draft or a backup")
    set_aside(lambda name: not is_notebook(name), "a notebook comes before a script")
    set_aside(_repeats({name: code[name] for name in names}).__contains__, "a copy or a subset")
    excess = set(names[quotas.PROGRAMS_RUN :])
    set_aside(excess.__contains__, f"at most {quotas.PROGRAMS_RUN} files are run")
    return [programs[name] for name in names], notes


def _is_tooling(name: str, data: bytes) -> bool:
    path = PurePosixPath(name.lower())
    # The name is not enough: mnist_test.py may well be the work.
    named_as_test = path.match("test*.py") or path.match("*_test.py")
    return path.name in _PACKAGING or (named_as_test and bool(_UNIT_TEST.search(data)))


def _glimpse(data: bytes) -> str:
    return data[: quotas.CODE_BYTES].decode(errors="replace")


def _repeats(code_by_file: Mapping[str, str]) -> set[str]:
    """The files with no line of code that a fuller file lacks: starters, exports and copies."""
    lines = {name: set(map(str.strip, code.split("\n"))) for name, code in code_by_file.items()}
    fullest: list[str] = []
    repeats = set()
    for name in sorted(lines, key=lambda name: (-len(lines[name]), -len(code_by_file[name]))):
        if any(lines[name] <= lines[other] for other in fullest):
            repeats.add(name)
        elif len(fullest) < quotas.PROGRAMS_RUN:
            fullest.append(name)
    return repeats


def _running_order(name: str) -> tuple[bool, str]:
    """ex2 before ex10, and `hw` before `hw (1)`. Checks take the last attempt, so jottings lead."""
    path = PurePosixPath(name.casefold())
    padded = re.sub(r"\d+", lambda number: number[0].zfill(10), f"{path.parent}/{path.stem}")
    return not path.stem.startswith("untitled"), padded
