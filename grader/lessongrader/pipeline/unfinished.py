"""Knows whom a batch set out to grade, until it has finished."""

from collections.abc import Iterable
from pathlib import Path

from lessongrader import atomic
from lessongrader.errors import UsageError
from lessongrader.intake.sanitize import listed, printable
from lessongrader.pipeline.folder import UNFINISHED
from lessongrader.pipeline.versioned import Versioned, read_versioned


class Unfinished(Versioned):
    students: dict[str, str] = {}  # ids, by key
    sources: dict[str, str] = {}  # where each one's hand-in was found, by key


def read(out: Path) -> Unfinished:
    if not (out / UNFINISHED).exists():
        return Unfinished()
    return read_versioned(out / UNFINISHED, Unfinished, "Delete it, and run `batch` again.")


def begin(out: Path, students: dict[str, str], source: Path) -> None:
    before = read(out)
    sources = dict.fromkeys(students, printable(str(source)))
    _write(out, Unfinished(students=before.students | students, sources=before.sources | sources))


def end(out: Path, keys: Iterable[str]) -> None:
    """An earlier batch stays unfinished for whomever this one did not name."""
    before, done = read(out), set(keys)
    students = {key: id for key, id in before.students.items() if key not in done}
    _write(out, Unfinished(students=students, sources={k: before.sources[k] for k in students}))


def require_none(out: Path) -> None:
    if (left := read(out)).students:
        sources = listed(sorted(set(left.sources.values())))
        raise UsageError(
            f"A batch into {out} did not finish, so old and new grades may be mixed. Run `batch` "
            f"again on {sources}. Not finished: {listed(sorted(left.students.values()))}."
        )


def _write(out: Path, unfinished: Unfinished) -> None:
    if unfinished.students:
        atomic.write(out / UNFINISHED, unfinished.model_dump_json(indent=1))
    else:
        (out / UNFINISHED).unlink(missing_ok=True)
