"""The API for writing probes. They run in the student's kernel, and hold no expected values."""

from lessongrader.course.cases import calls
from lessongrader.kernel.probing import Lab

__all__ = ["Lab", "calls"]
