"""Grades deep-learning coursework by what the code really did.

>>> import lessongrader
>>> lessongrader.grade("answer.ipynb", "fashion-mnist", "feedback").score  # doctest: +SKIP
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from lessongrader.errors import LessongraderError, UsageError
    from lessongrader.pipeline.batches import batch
    from lessongrader.pipeline.grading import Options, grade
    from lessongrader.result.model import Result
    from lessongrader.result.row import Row
    from lessongrader.selfcheck.notebook import feedback, record

__all__ = [
    "LessongraderError",
    "Options",
    "Result",
    "Row",
    "UsageError",
    "batch",
    "feedback",
    "grade",
    "record",
]

_HOMES = {
    "errors": ("LessongraderError", "UsageError"),
    "pipeline.batches": ("batch",),
    "pipeline.grading": ("Options", "grade"),
    "result.model": ("Result",),
    "result.row": ("Row",),
    "selfcheck.notebook": ("feedback", "record"),
}


def __getattr__(name: str) -> Any:
    """Imported on first use, so that `--help` answers at once."""
    for module, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"{__name__}.{module}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
