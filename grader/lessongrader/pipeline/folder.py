"""The output folder: what is written where, and by one run at a time."""

import logging
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from lessongrader import atomic
from lessongrader.errors import UsageError
from lessongrader.intake.fingerprint import Program
from lessongrader.pipeline import ownership
from lessongrader.result.model import Result
from lessongrader.result.reasons import with_attention
from lessongrader.result.row import Row

RESULT, REPORT, INDEX, GRADES = "result.json", "report.html", "index.html", "grades.csv"
EVIDENCE, ROLL, MARKS = "evidence.json", "class.json", "marks.json"
STUDENTS, EXPORT, UNFINISHED = "students", "export", "unfinished.json"
DECISIONS, SIMILAR, PROGRAMS = "decisions.json", "similar", ".programs"
OF_ONE = OF_STUDENT = (RESULT, REPORT)
OF_CLASS = (INDEX, GRADES, ROLL, MARKS, DECISIONS, UNFINISHED, STUDENTS, SIMILAR, EXPORT)
_PATIENCE = 1  # seconds of waiting for the folder that need no word


def written(out: Path, names: Sequence[str]) -> set[str]:
    """What is ours and no student's, when the output folder lies among the hand-ins."""
    top = os.path.abspath(out)  # noqa: PTH100 - as intake spells paths
    is_ours = out.is_dir() and all(p.name in names or p.name[0] == "." for p in out.iterdir())
    return {str(Path(top, name)) for name in names} | ({top} if is_ours else set())


@contextmanager
def locked(out: Path, wait: bool = True) -> Iterator[None]:
    """A second run on the same folder waits for the first and says so, or raises `Timeout`."""
    lock = FileLock(out / ".lock")
    try:
        out.mkdir(parents=True, exist_ok=True)
        lock.acquire(timeout=_PATIENCE if wait else 0)
    except Timeout:
        if not wait:
            raise
        message = "Waiting for another command, such as `batch`, to finish with %s."
        logging.getLogger(__name__).warning(message, out)
        lock.acquire()
    except OSError as error:
        raise UsageError(f"Cannot write to {out}: {error.strerror}.") from error
    try:
        yield
    finally:
        lock.release()


def of_student(out: Path, student_id: str) -> Path:
    return out / STUDENTS / student_id


def program_of(out: Path, student_id: str) -> Path:
    return out / PROGRAMS / f"{student_id}.json"


def write_program(path: Path, program: Program) -> None:
    """Not atomically, which is slow: a damaged one is made again from the result."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(program.model_dump_json().encode())


def remove_student(out: Path, student_id: str) -> None:
    program_of(out, student_id).unlink(missing_ok=True)
    own = of_student(out, student_id)
    for name in OF_STUDENT:
        (own / name).unlink(missing_ok=True)
    with suppress(OSError):  # it holds something of the instructor's, or was never made
        own.rmdir()


def require_free(out: Path) -> None:
    """For one hand-in's result."""
    ownership.require_ours(out / name for name in OF_ONE)


def write_result(out: Path, result: Result) -> None:
    from lessongrader.report import student  # late, so that a command starts its workers sooner

    result = with_attention(result)
    out.mkdir(parents=True, exist_ok=True)
    atomic.write(out / REPORT, student.render(result))
    atomic.write(out / RESULT, result.model_dump_json(indent=1))


def read_result(out: Path) -> Result:
    return Result.model_validate_json((out / RESULT).read_bytes())


def write_class(out: Path, rows: Sequence[Row]) -> None:
    ownership.require_ours([out / INDEX, out / GRADES])
    from lessongrader.report import classroom, grades_csv

    atomic.write(out / INDEX, classroom.render_index(rows))
    ownership.write_table(out / GRADES, grades_csv.render_csv(rows).encode())
