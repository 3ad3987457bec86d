"""The output folder: what is written where, and by one run at a time."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock

from lessongrader import atomic
from lessongrader.errors import UsageError
from lessongrader.report import classroom, gradebook, student
from lessongrader.result.model import Result
from lessongrader.result.row import Row

RESULT, REPORT, INDEX, GRADES = "result.json", "report.html", "index.html", "grades.csv"
EVIDENCE, ROLL, MARKS = "evidence.json", "class.json", "marks.json"
STUDENTS, EXPORT = "students", "export"
OF_ONE, OF_CLASS = (RESULT, REPORT), (INDEX, GRADES, ROLL, MARKS, STUDENTS, EXPORT)


def written(out: Path, names: Sequence[str]) -> set[str]:
    """What is ours and no student's, when the output folder lies among the hand-ins."""
    top = os.path.abspath(out)  # noqa: PTH100 - as intake spells paths
    is_ours = out.is_dir() and all(p.name in names or p.name[0] == "." for p in out.iterdir())
    return {str(Path(top, name)) for name in names} | ({top} if is_ours else set())


@contextmanager
def locked(out: Path) -> Iterator[None]:
    """A second run on the same folder waits for the first."""
    lock = FileLock(out / ".lock")
    try:
        out.mkdir(parents=True, exist_ok=True)
        lock.acquire()
    except OSError as error:
        raise UsageError(f"Cannot write to {out}: {error.strerror}.") from error
    try:
        yield
    finally:
        lock.release()


def of_student(out: Path, student_id: str) -> Path:
    return out / STUDENTS / student_id


def write_result(out: Path, result: Result) -> None:
    out.mkdir(parents=True, exist_ok=True)
    atomic.write(out / REPORT, student.render(result))
    atomic.write(out / RESULT, result.model_dump_json(indent=1))


def read_result(out: Path) -> Result:
    return Result.model_validate_json((out / RESULT).read_bytes())


def write_class(out: Path, rows: Sequence[Row]) -> None:
    atomic.write(out / INDEX, classroom.render_index(rows))
    atomic.write(out / GRADES, gradebook.render_csv(rows))
