"""A submission's evidence, for an author to look at or to try checks on."""

from collections.abc import Sequence
from pathlib import Path

from lessongrader.course.catalog import Assignment
from lessongrader.errors import LessongraderError, UsageError
from lessongrader.evidence import migration
from lessongrader.evidence.collected import Evidence
from lessongrader.intake.handin import HandIn
from lessongrader.intake.loading import read_hand_in
from lessongrader.intake.submission import Submission
from lessongrader.pipeline import folder
from lessongrader.pipeline.grading import Grader
from lessongrader.pipeline.messages import Failed
from lessongrader.run.scratch import scratch_folder


def record(grader: Grader, path: Path, assignment: Assignment) -> tuple[Submission, Evidence]:
    """Runs it exactly as grading would, unless the cache has the run."""
    submission = read_hand_in(HandIn.of(path), assignment)
    return submission, record_all(grader, [(path, assignment)])[0]


def record_all(grader: Grader, work: Sequence[tuple[Path, Assignment]]) -> list[Evidence]:
    """With one start of the libraries."""
    recorded = []
    with scratch_folder() as out, grader.pool() as pool:
        for path, assignment in work:
            job = grader.job(HandIn.of(path), assignment, out)
            reply = pool.grade(job.model_copy(update={"purpose": "record"}))
            if isinstance(reply, Failed):
                raise LessongraderError(reply.cause)
            recorded.append(read_evidence(out / folder.EVIDENCE))
    return recorded


def read_evidence(path: Path) -> Evidence:
    try:
        return migration.parse(path.read_bytes())
    except OSError as error:
        raise UsageError(f"{path}: {error.strerror}.") from error
    except ValueError as error:
        raise UsageError(
            f"{path} is not evidence. `lessongrader inspect --save` writes it."
        ) from error
