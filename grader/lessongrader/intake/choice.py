"""Sets aside the notebooks and scripts that are no answer, and accounts for them."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import PurePosixPath

from lessongrader.intake import quotas
from lessongrader.intake.dependencies import used_by_others
from lessongrader.intake.file_names import FileName
from lessongrader.intake.programs import (
    code_lines,
    code_of,
    is_program,
    own_lines,
    read_programs,
)
from lessongrader.intake.sanitize import listed
from lessongrader.intake.submission import Submission

_PACKAGING = {"__init__.py", "setup.py", "conftest.py", "noxfile.py", "autograder.py"}
_UNIT_TEST = re.compile(rb"def test|import (?:pytest|unittest)")


@dataclass(frozen=True)
class Choice:
    answers: dict[str, Submission]  # versions or parts: at least one, in running order
    set_aside: dict[str, str]  # the reason, by path
    faults: list[str]  # of the files that cannot be read
    may_lack_the_answer: bool  # it could be in a damaged file, or in one too many

    def notes(self, run: tuple[str, ...]) -> list[str]:
        """On each file that is not among those `run`."""
        reasons = self.set_aside | dict.fromkeys(self.answers, "another version, or no answer")
        paths: dict[str, list[str]] = {}
        for path, reason in reasons.items():
            if path not in run:
                paths.setdefault(reason, []).append(path)
        notes = [f"Not run ({reason}): {listed(each)}." for reason, each in paths.items()]
        return [*notes, *(f"Not run: {fault}" for fault in self.faults)]


def choose(files: Mapping[str, bytes]) -> Choice:
    """`files` holds at least one notebook or script."""
    names = sorted(filter(is_program, files), key=_running_order)
    reasons: dict[str, str] = {}

    def set_aside(unwanted: Callable[[str], object], reason: str) -> None:
        """A preference, never a ban: it does nothing if it would leave nothing."""
        dropped = [name for name in names if unwanted(name)]
        if len(dropped) < len(names):
            reasons.update(dict.fromkeys(dropped, reason))
            names[:] = [name for name in names if name not in reasons]

    set_aside(lambda name: _is_tooling(name, files[name]), "tests or packaging")
    programs, faults = read_programs({name: files[name] for name in names})
    code = {name: code_of(programs[name]) if name in programs else "" for name in names}
    # A damaged notebook still shows its imports, and its helper must not be graded in its place.
    used = used_by_others(code | {name: _glimpse(files[name]) for name in faults})
    set_aside(used.__contains__, "another file imports or runs it")
    if not any(name in programs and (programs[name].steps or not faults) for name in names):
        raise next(iter(faults.values()))
    damaged = [name for name in names if name in faults]
    names[:] = [name for name in names if name in programs]
    set_aside(lambda name: not programs[name].steps, "no code")
    if not used:  # otherwise an import may be what runs the work
        set_aside(lambda name: not own_lines(programs[name]), "only imports")
    set_aside(_copies({name: programs[name] for name in names}).__contains__, "a copy")
    excess = set(sorted(names, key=_is_aside)[quotas.PROGRAMS_RUN :])
    set_aside(excess.__contains__, f"at most {quotas.PROGRAMS_RUN} files are run")
    return Choice(
        answers={name: programs[name] for name in names},
        set_aside=reasons,
        faults=[str(faults[name]) for name in damaged],
        may_lack_the_answer=bool(excess) or any(files[name].strip() for name in damaged),
    )


def _is_tooling(name: str, data: bytes) -> bool:
    path = PurePosixPath(name.lower())
    # The name is not enough: mnist_test.py may well be the work.
    named_as_test = path.match("test*.py") or path.match("*_test.py")
    return path.name in _PACKAGING or (named_as_test and bool(_UNIT_TEST.search(data)))


def _glimpse(data: bytes) -> str:
    return data[: quotas.CODE_BYTES].decode(errors="replace")


def _copies(programs: Mapping[str, Submission]) -> set[str]:
    """All but one of the files with the same code, such as a notebook and its export."""

    def preference(name: str) -> tuple[object, ...]:
        prose = sum(len(passage.text) for passage in programs[name].passages)
        is_script, is_final = programs[name].kind == "script", FileName.of(name).is_final
        return _is_aside(name), is_script, not is_final, -prose

    kept: dict[tuple[str, ...], str] = {}
    for name in sorted(programs, key=preference):
        kept.setdefault(tuple(code_lines(programs[name])), name)
    return set(programs) - set(kept.values())


def _is_aside(name: str) -> bool:
    return FileName.of(name).is_aside


def _running_order(name: str) -> tuple[bool, str]:
    """ex2 before ex10, and `hw` before `hw (1)`. The last definition counts, so drafts lead."""
    path = PurePosixPath(name.casefold())
    padded = re.sub(r"\d+", lambda number: number[0].zfill(10), f"{path.parent}/{path.stem}")
    return not _is_aside(name), padded
