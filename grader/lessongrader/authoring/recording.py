"""A submission's evidence, for an author to look at or to try checks on."""

from pathlib import Path

from pydantic import ValidationError

from lessongrader.course.catalog import Assignment
from lessongrader.errors import LessongraderError, UsageError
from lessongrader.evidence.model import Evidence
from lessongrader.intake.handin import HandIn
from lessongrader.intake.loading import read_hand_in
from lessongrader.intake.submission import Submission
from lessongrader.pipeline import folder
from lessongrader.pipeline.grading import Grader
from lessongrader.pipeline.messages import Failed
from lessongrader.run.scratch import scratch_folder


def record(grader: Grader, path: Path, assignment: Assignment) -> tuple[Submission, Evidence]:
    """Runs it exactly as grading would, unless the cache has the run."""
    hand_in = HandIn.of(path)
    submission = read_hand_in(hand_in, assignment)
    with scratch_folder() as out, grader.pool(lazy=True) as pool:
        job = grader.job(hand_in, assignment, out).model_copy(update={"purpose": "record"})
        if isinstance(reply := pool.grade(job), Failed):
            raise LessongraderError(reply.cause)
        return submission, read_evidence(out / folder.EVIDENCE)


def read_evidence(path: Path) -> Evidence:
    try:
        return Evidence.model_validate_json(path.read_bytes())
    except OSError as error:
        raise UsageError(f"{path}: {error.strerror}.") from error
    except ValidationError as error:
        raise UsageError(
            f"{path} is not evidence of this version. `lessongrader inspect --save` writes it."
        ) from error
