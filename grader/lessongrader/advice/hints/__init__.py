"""Advice for an exception in the student's code, as specific as its message allows."""

from lessongrader.advice.hints import common, names, outdated, pytorch_errors, shapes
from lessongrader.evidence.records import Raised


def hint(error: Raised, code: str = "") -> str:
    """`code` is the line that raised. Empty if there is nothing to add to the error's message."""
    sources = (outdated.hint, names.hint, shapes.hint, pytorch_errors.hint, common.hint)
    return next(filter(None, (source(error, code) for source in sources)), "")
