"""The result for a hand-in that has no score: never a silent 0."""

from lessongrader.advice.unreadable import next_step
from lessongrader.course.catalog import Assignment
from lessongrader.report.priority import with_first_fix
from lessongrader.result.model import Problem, Result, Status


def ungraded(
    student: str, assignment: Assignment, status: Status, message: str, max_score: float
) -> Result:
    kind = "file" if status is Status.UNGRADABLE else "grader"
    hint = next_step(message) if status is Status.UNGRADABLE else ""
    result = Result(
        status=status,
        student=student,
        assignment=assignment.name,
        title=assignment.title,
        score=None,
        max_score=max_score,
        pending_points=0,
        errors=(Problem(kind=kind, message=message, hint=hint),),
    )
    return with_first_fix(result)
